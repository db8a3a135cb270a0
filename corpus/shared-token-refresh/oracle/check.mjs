import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { pathToFileURL } from "node:url";

const resultPath = process.env.BLINDRUN_RESULT;
delete process.env.BLINDRUN_RESULT;
const load = (path) => import(pathToFileURL(path));

const { createApi } = await load("src/api.js");
const { createTokens } = await load("src/tokens.js");

let time = 0;
let issued = 0;
let down = false;
function issue() {
  if (down) throw new Error("issuer down");
  return Promise.resolve({ value: `t${++issued}`, lifetimeMs: 300_000 });
}
const revoked = new Set();
const slow = {};
slow.answer = new Promise((resolve) => (slow.release = resolve));
let sends = 0;
async function transport({ path, token }) {
  sends += 1;
  if (path === "/slow") await slow.answer;
  return path === "/forbidden" || revoked.has(token) ? { status: 401 } : { status: 200, body: token };
}
const get = createApi({ tokens: createTokens({ issue, now: () => time }), transport });
const burst = async () => [...new Set((await Promise.all([1, 2, 3].map(() => get("/")))).map(({ body }) => body))];

assert.deepEqual(await burst(), ["t1"]);
time = 200_000;
assert.deepEqual(await burst(), ["t1"]);
time = 299_999;
assert.deepEqual(await burst(), ["t2"]);

// A late 401 for an old token must not throw away its replacement.
const late = get("/slow");
revoked.add("t2");
assert.deepEqual(await burst(), ["t3"]);
slow.release();
assert.equal((await late).body, "t3");

time += 300_000;
down = true;
await assert.rejects(burst, /issuer down/);
down = false;
assert.deepEqual(await burst(), ["t4"]);

sends = 0;
assert.equal((await get("/forbidden")).status, 401);
assert.equal(sends, 2);

writeFileSync(resultPath, "{}");
