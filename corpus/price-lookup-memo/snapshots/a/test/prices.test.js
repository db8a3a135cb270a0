import assert from "node:assert/strict";
import test from "node:test";
import { createCache } from "../src/cache.js";
import { cartTotal } from "../src/cart.js";
import { createPrices } from "../src/prices.js";

const euros = { currency: "EUR", tier: "retail" };
const dollars = { currency: "USD", tier: "retail" };

function setUp() {
  const state = { time: 0, calls: 0 };
  async function quote({ currency }) {
    state.calls += 1;
    return currency === "EUR" ? 900 : 1000;
  }
  return { state, prices: createPrices({ client: { quote }, now: () => state.time }) };
}

test("lookups made together share one call", async () => {
  const { state, prices } = setUp();
  const lines = [{ sku: "mug", quantity: 1 }, { sku: "mug", quantity: 2 }];
  assert.equal((await cartTotal(prices, euros, lines)).cents, 2700);
  assert.equal(state.calls, 1);
});

test("each currency has its price", async () => {
  const { prices } = setUp();
  assert.equal(await prices.unitPrice("mug", euros), 900);
  assert.equal(await prices.unitPrice("mug", dollars), 1000);
});

test("a price is fetched again after ten minutes", async () => {
  const { state, prices } = setUp();
  for (const [time, calls] of [[0, 1], [599_999, 1], [600_000, 2]]) {
    state.time = time;
    await prices.unitPrice("mug", euros);
    assert.equal(state.calls, calls);
  }
});

test("the oldest entry makes room", async () => {
  const cached = createCache({ ttlMs: 10, capacity: 2, now: () => 0 });
  for (const key of ["a", "b", "c"]) await cached(key, () => "old");
  assert.equal(await cached("b", () => "new"), "old");
  assert.equal(await cached("a", () => "new"), "new");
});
