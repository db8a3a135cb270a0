const MARGIN_MS = 30_000;

/** `issue` resolves to `{ value, lifetimeMs }`. Each value is new, and lives five minutes or more. */
export function createTokens({ issue, now = Date.now }) {
  let current = null;
  let pending = null;

  async function renew() {
    const askedAt = now();
    const { value, lifetimeMs } = await issue();
    current = { value, renewAt: askedAt + lifetimeMs - MARGIN_MS };
    return value;
  }

  return {
    async get() {
      if (current && now() < current.renewAt) return current.value;
      if (!pending) {
        pending = renew().finally(() => {
          pending = null;
        });
      }
      return pending;
    },
    discard(value) {
      if (current?.value === value) current = null;
    },
  };
}
