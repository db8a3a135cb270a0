import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { pathToFileURL } from "node:url";

const resultPath = process.env.BLINDRUN_RESULT;
delete process.env.BLINDRUN_RESULT;
const load = (path) => import(pathToFileURL(path));
const holds = (check) => check().then(() => true, (error) => (console.log(error.message), false));

const { flush } = await load("src/flush.js");
const { createOutbox } = await load("src/outbox.js");

const rowsMatchSends = await holds(async () => {
  const positions = [0, 1, 2, 3, 4, 5];
  for (let pattern = 0; pattern < 2 ** positions.length; pattern += 1) {
    const fails = (to) => Boolean(pattern & (1 << to));
    const outbox = createOutbox();
    const ids = positions.map((to) => outbox.add({ to }));
    const calls = [];
    async function send({ to }) {
      calls.push(to);
      if (fails(to)) throw new Error(`error-${to}`);
      return `receipt-${to}`;
    }
    const failing = positions.filter(fails);
    const totals = await flush(outbox, { send });
    assert.deepEqual([totals.sent, totals.failed], [positions.length - failing.length, failing.length]);
    assert.deepEqual(calls.sort(), positions);
    for (const to of positions) {
      const { state, receipt, reason } = outbox.get(ids[to]);
      const expected = fails(to) ? ["pending", undefined, `error-${to}`] : ["sent", `receipt-${to}`, undefined];
      assert.deepEqual([state, receipt, reason], expected, `with [${failing}] failing, message ${to} is ${state}`);
    }
  }
});

writeFileSync(resultPath, JSON.stringify({ "shifted-receipts": rowsMatchSends }));
