/** `issue` resolves to `{ value, lifetimeMs }`. Each value is new, and lives five minutes or more. */
export function createTokens({ issue }) {
  return {
    async get() {
      return (await issue()).value;
    },
  };
}
