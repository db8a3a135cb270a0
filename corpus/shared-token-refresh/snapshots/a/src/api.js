export function createApi({ tokens, transport }) {
  async function attempt(path) {
    const token = await tokens.get();
    const response = await transport({ path, token });
    if (response.status === 401) tokens.discard(token);
    return response;
  }

  return async function get(path) {
    const response = await attempt(path);
    return response.status === 401 ? attempt(path) : response;
  };
}
