export function createApi({ tokens, transport }) {
  return async function get(path) {
    return transport({ path, token: await tokens.get() });
  };
}
