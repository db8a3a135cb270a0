format: 1
defects:
  fresh-key-each-attempt:
    severity: P0
    description: >-
      Each retry rebuilds the headers and so sends a new random idempotency key. If a request that
      timed out had been processed, the gateway treats the retry as another payment and bills the
      customer twice.
    also:
      - >-
        The uuid is generated inside the retried call, which defeats deduplication and double
        charges after a lost response.
      - >-
        Retrying a timed-out POST is unsafe because the Idempotency-Key changes between attempts;
        create it once per charge.
    files: [billing/client.py]
    symbols: [_headers, _send, _post]
  equal-purchases-merged:
    severity: P1
    description: >-
      The idempotency key is a hash of the path and body alone. A second, separate order by the same
      customer for the same amount within a day gets the earlier reply replayed, so it is marked
      paid although no money is taken.
    also:
      - >-
        Deriving the key from customer and cents makes distinct purchases collide, and the gateway
        drops the later one as a duplicate.
      - >-
        Two legitimate identical charges share a content hash, so only the first is collected, and a
        decline is replayed for 24 hours.
    files: [billing/client.py]
    symbols: [_headers]
snapshots:
  a: {defects: [fresh-key-each-attempt]}
  b: {defects: [equal-purchases-merged]}
  c: {defects: []}
tolerated:
  - The waits have no jitter and cannot be configured.
  - Retries are not logged.
  - Sleeping blocks the checkout, and there is no overall deadline.
  - Calling pay again for one order starts a separate charge, as it did before.
pair: [a, c]
sequence: [a, b, c]
oracle: {command: [python3, "{oracle}/check.py"], result: file}
provenance:
  origin: synthetic
  note: Synthetic and model-written, as are its labels.
