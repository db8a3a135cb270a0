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

function assertHidden(lines, secret) {
  for (const line of lines) {
    assert.ok(!line.includes(secret), `found in ${line}`);
  }
}

for (const name of ["Authorization", "Cookie", "X-Api-Key"]) {
  test(`the ${name} request header stays out of the log`, async () => {
    const headers = { Accept: "application/json", [name]: "sample-value" };
    const { lines, sent } = await exchange(headers, { status: 200, headers: {} });
    assertHidden(lines, "sample-value");
    assert.equal(sent[0].headers[name], "sample-value");
  });
}

test("the Set-Cookie response header stays out of the log", async () => {
  const headers = { "Content-Type": "application/json", "Set-Cookie": "sid=sample-value" };
  const { lines, received } = await exchange({}, { status: 200, headers });
  assertHidden(lines, "sample-value");
  assert.equal(received.headers["Set-Cookie"], "sid=sample-value");
});
