import assert from "node:assert/strict";
import test from "node:test";
import { createClient } from "../src/client.js";
import { createLogger } from "../src/logger.js";

async function exchange(headers, response) {
  const lines = [];
  const sent = [];
  const logger = createLogger({ write: (line) => lines.push(line) });
  const transport = async (request) => (sent.push(request), response);
  const send = createClient({ transport, logger });
  const received = await send({ method: "GET", path: "/stock", headers });
  return { lines, sent, received };
}

test("a server error is logged as a warning", async () => {
  const { lines } = await exchange({}, { status: 503, headers: {} });
  assert.ok(lines.some((line) => JSON.parse(line).level === "warn"));
});
