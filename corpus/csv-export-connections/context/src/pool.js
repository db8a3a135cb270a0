/** Lends each connection to one borrower at a time. Borrowers queue when none is idle. */
export function createPool(connections) {
  const idle = [...connections];
  const waiting = [];
  return {
    async acquire() {
      return idle.pop() ?? new Promise((resolve) => waiting.push(resolve));
    },
    release(connection) {
      const next = waiting.shift();
      if (next) next(connection);
      else idle.push(connection);
    },
    get idleCount() {
      return idle.length;
    },
  };
}
