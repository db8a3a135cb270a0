/** Headers are plain objects. The partner API takes secrets only in headers. */
export function createClient({ transport, logger }) {
  return async function send(request) {
    const { method, path } = request;
    const response = await transport(request);
    if (response.status >= 500) logger.warn("partner error", { method, path });
    return response;
  };
}
