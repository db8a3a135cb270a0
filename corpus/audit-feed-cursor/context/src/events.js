import { randomUUID } from "node:crypto";

/** An append-only audit trail. `now` gives whole milliseconds and never goes back. */
export function createTrail({ now, newId = randomUUID }) {
  const events = [];
  return {
    /** Records what one transaction did. */
    record(accountId, actions) {
      const at = now();
      for (const action of actions) events.push({ id: newId(), accountId, at, action });
    },
    forAccount: (accountId) => events.filter((event) => event.accountId === accountId),
  };
}
