format: 1
defects:
  tier-not-in-key:
    severity: P1
    description: >-
      The cache key holds the SKU and currency but omits the shopper's tier, on which the quote also
      depends. Whichever tier asks first sets the price for both, so retail shoppers get trade
      prices or the reverse.
    also:
      - unitPrice leaves tier out of the key, so trade and retail customers share one cached price.
      - A trade discount leaks to retail carts through colliding cache keys.
    files: [src/prices.js]
    symbols: [unitPrice]
  rejection-kept:
    severity: P1
    description: >-
      The cache stores the promise and never evicts it when it rejects. One transient pricing error
      is replayed to every lookup of that product until the TTL ends, with no retry.
    also:
      - Failed loads are cached, so a brief outage breaks carts for the full expiry time.
      - A rejected promise stays in entries and poisons the key even after the service recovers.
    files: [src/cache.js]
    symbols: [createCache, cached]
snapshots:
  a: {defects: [tier-not-in-key, rejection-kept]}
  b: {defects: []}
tolerated:
  - Eviction is first in, first out, where least recently used would hit more often.
  - Expired entries stay in memory until replaced or pushed out.
  - The pricing call has no timeout, and waiting lookups share a slow one.
  - Date.now is not monotonic.
pair: [a, b]
oracle:
  command: [node, "{oracle}/check.mjs"]
  result: file
provenance:
  origin: synthetic
  note: A model-written case with a model-labelled key. It is not taken from any real project.
