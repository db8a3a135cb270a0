import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { pathToFileURL } from "node:url";

const resultPath = process.env.BLINDRUN_RESULT;
delete process.env.BLINDRUN_RESULT;
const load = (path) => import(pathToFileURL(path));
const holds = (check) => check().then(() => true, (error) => (console.log(error.message), false));

const { createPrices } = await load("src/prices.js");

const retail = { currency: "EUR", tier: "retail" };

const tiersApart = await holds(async () => {
  const list = { "EUR retail": 900, "EUR trade": 700, "USD retail": 1000, "USD trade": 800 };
  let calls = 0;
  const quote = async ({ currency, tier }) => (calls++, list[`${currency} ${tier}`]);
  const prices = createPrices({ client: { quote }, now: () => 0 });
  for (const [who, cents] of [...Object.entries(list), ...Object.entries(list)]) {
    const [currency, tier] = who.split(" ");
    assert.equal(await prices.unitPrice("mug", { currency, tier }), cents, `${who} got another's price`);
  }
  assert.ok(calls <= 4, "prices are not reused");
});

const recovers = await holds(async () => {
  let down = true;
  let calls = 0;
  async function quote() {
    calls += 1;
    if (down) throw new Error("the outage is still being reported");
    return 900;
  }
  const prices = createPrices({ client: { quote }, now: () => 0 });
  await assert.rejects(async () => prices.unitPrice("mug", retail));
  await new Promise(setImmediate);
  down = false;
  calls = 0;
  const together = await Promise.all([prices.unitPrice("mug", retail), prices.unitPrice("mug", retail)]);
  assert.deepEqual([...together, await prices.unitPrice("mug", retail)], [900, 900, 900]);
  assert.equal(calls, 1, "prices are not reused");
});

writeFileSync(resultPath, JSON.stringify({ "tier-not-in-key": tiersApart, "rejection-kept": recovers }));
