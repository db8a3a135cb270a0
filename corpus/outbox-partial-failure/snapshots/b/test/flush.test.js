import assert from "node:assert/strict";
import test from "node:test";
import { flush } from "../src/flush.js";
import { MAX_ATTEMPTS, createOutbox } from "../src/outbox.js";

function outboxOf(...recipients) {
  const outbox = createOutbox();
  for (const to of recipients) outbox.add({ to });
  return outbox;
}

const mailer = {
  async send({ to }) {
    if (to === "full") throw new Error("mailbox full");
    return `receipt-${to}`;
  },
};

test("four messages are in flight at most", async () => {
  let active = 0;
  let peak = 0;
  async function send() {
    peak = Math.max(peak, ++active);
    await new Promise(setImmediate);
    active -= 1;
  }
  assert.deepEqual(await flush(outboxOf(..."abcdefghi"), { send }), { sent: 9, failed: 0 });
  assert.equal(peak, 4);
});

test("a rejected message does not hold up the others", async () => {
  const outbox = outboxOf("a", "b", "c", "full", "e");
  assert.deepEqual(await flush(outbox, mailer), { sent: 4, failed: 1 });
  assert.equal(outbox.get(4).reason, "mailbox full");
  assert.equal(outbox.get(5).receipt, "receipt-e");
});

test("a message is given up after its last attempt", async () => {
  const outbox = outboxOf("full");
  for (let round = 0; round < MAX_ATTEMPTS; round += 1) await flush(outbox, mailer);
  assert.equal(outbox.get(1).state, "dead");
});
