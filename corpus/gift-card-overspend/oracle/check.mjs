import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { pathToFileURL } from "node:url";

const resultPath = process.env.BLINDRUN_RESULT;
delete process.env.BLINDRUN_RESULT;
const load = (path) => import(pathToFileURL(path));
const holds = (check) => check().then(() => true, (error) => (console.log(error.message), false));

const { createCards } = await load("src/cards.js");
const { createStore } = await load("src/store.js");

async function redeemTogether(codes, cents) {
  const store = createStore({ AB12CD34: { holder: "h1", cents: 5000 } });
  const cards = createCards({ store, screening: { assess: async () => ({ approved: true }) } });
  const outcomes = await Promise.allSettled(codes.map(async (code) => cards.redeem(code, cents)));
  const paid = outcomes.filter(({ status }) => status === "fulfilled").length * cents;
  return { paid, left: await cards.balance("AB12CD34") };
}

const debitsAddUp = await holds(async () => {
  for (const codes of [Array(3).fill("AB12CD34"), ["AB12CD34", "ab12-cd34", "AB12 CD34"]]) {
    for (const [cents, paid] of [[1000, 3000], [4000, 4000]]) {
      const seen = await redeemTogether(codes, cents);
      assert.deepEqual(seen, { paid, left: 5000 - paid }, `${codes}: ${JSON.stringify(seen)}`);
    }
  }
});

writeFileSync(resultPath, JSON.stringify({ "lost-debit": debitsAddUp }));
