import { createCache } from "./cache.js";

const TTL_MS = 10 * 60 * 1000;
const CAPACITY = 5000;

/** One instance serves every request. */
export function createPrices({ client, now = Date.now }) {
  const cached = createCache({ ttlMs: TTL_MS, capacity: CAPACITY, now });
  return {
    unitPrice(sku, shopper) {
      const key = JSON.stringify([sku, shopper.currency, shopper.tier]);
      return cached(key, () => client.quote({ sku, ...shopper }));
    },
  };
}
