import assert from "node:assert/strict";
import test from "node:test";
import { createCards } from "../src/cards.js";
import { createRoutes } from "../src/routes.js";
import { createStore } from "../src/store.js";

function setUp({ approved = true } = {}) {
  const store = createStore({ AB12CD34: { holder: "h1", cents: 5000 } });
  const cards = createCards({ store, screening: { assess: async () => ({ approved }) } });
  const route = createRoutes(cards)["POST /cards/:code/redemptions"];
  return { cards, post: (code, cents) => route({ params: { code }, body: { cents } }) };
}

test("redemptions draw the balance down", async () => {
  const { post } = setUp();
  assert.deepEqual(await post("AB12CD34", 1500), { status: 200, body: { cents: 3500 } });
  assert.deepEqual(await post("ab12-cd34", 3500), { status: 200, body: { cents: 0 } });
  assert.equal((await post("AB12CD34", 1)).body.error, "insufficient balance");
});

test("only a positive whole amount is accepted", async () => {
  const { post } = setUp();
  for (const cents of [0, -5, 1.5, "10", undefined]) {
    assert.equal((await post("AB12CD34", cents)).body.error, "invalid amount");
  }
});

test("a declined redemption costs nothing", async () => {
  const { cards, post } = setUp({ approved: false });
  assert.equal((await post("AB12CD34", 100)).body.error, "declined");
  assert.equal(await cards.balance("AB12CD34"), 5000);
});
