import { maskHeaders } from "./mask.js";

/** Headers are plain objects. The partner API takes secrets only in headers. */
export function createClient({ transport, logger }) {
  return async function send(request) {
    const { method, path } = request;
    logger.debug("request", { method, path, headers: maskHeaders(request.headers) });
    const response = await transport(request);
    logger.debug("response", { status: response.status, headers: maskHeaders(response.headers) });
    if (response.status >= 500) logger.warn("partner error", { method, path });
    return response;
  };
}
