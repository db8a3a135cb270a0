import assert from "node:assert/strict";
import test from "node:test";
import { createApi } from "../src/api.js";
import { loadInvoices } from "../src/invoices.js";
import { createTokens } from "../src/tokens.js";

function setUp() {
  const state = { time: 0, issued: 0, revoked: [], down: false };
  async function issue() {
    if (state.down) throw new Error("issuer down");
    return { value: `t${++state.issued}`, lifetimeMs: 300_000 };
  }
  const transport = async ({ token }) =>
    state.revoked.includes(token) ? { status: 401 } : { status: 200, body: token };
  const tokens = createTokens({ issue, now: () => state.time });
  return { state, get: createApi({ tokens, transport }) };
}

test("a token is reused until shortly before it expires", async () => {
  const { state, get } = setUp();
  for (const [time, token] of [[0, "t1"], [269_999, "t1"], [270_000, "t2"]]) {
    state.time = time;
    assert.deepEqual(await loadInvoices(get, [1, 2]), [token, token]);
  }
});

test("a revoked token is replaced once for all callers", async () => {
  const { state, get } = setUp();
  state.revoked = ["t1"];
  assert.deepEqual(await loadInvoices(get, [1, 2, 3]), ["t2", "t2", "t2"]);
});

test("a second refusal goes to the caller", async () => {
  const { state, get } = setUp();
  state.revoked = ["t1", "t2"];
  assert.equal((await get("/invoices/1")).status, 401);
});

test("the next request recovers from an issuer outage", async () => {
  const { state, get } = setUp();
  state.down = true;
  await assert.rejects(get("/invoices/1"), /issuer down/);
  state.down = false;
  assert.equal((await get("/invoices/1")).status, 200);
});
