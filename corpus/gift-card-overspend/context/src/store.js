/** Card records by canonical code. Only this service's one process writes to it. */
export function createStore(cards = {}) {
  const records = new Map(Object.entries(structuredClone(cards)));
  return {
    async get(code) {
      return structuredClone(records.get(code));
    },
    async put(code, card) {
      records.set(code, structuredClone(card));
    },
  };
}
