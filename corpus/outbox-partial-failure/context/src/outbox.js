export const MAX_ATTEMPTS = 3;

/** Messages wait here until they are sent or have used up their attempts. */
export function createOutbox() {
  const rows = new Map();
  return {
    add(message) {
      const id = rows.size + 1;
      rows.set(id, { id, message, state: "pending", attempts: 0 });
      return id;
    },
    get: (id) => ({ ...rows.get(id) }),
    pending: () => [...rows.values()].filter((row) => row.state === "pending"),
    markSent(id, receipt) {
      Object.assign(rows.get(id), { state: "sent", receipt });
    },
    markFailed(id, reason) {
      const row = rows.get(id);
      row.attempts += 1;
      row.reason = reason;
      if (row.attempts >= MAX_ATTEMPTS) row.state = "dead";
    },
  };
}
