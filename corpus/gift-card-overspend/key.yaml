format: 1
defects:
  lost-debit:
    severity: P0
    description: >-
      spend reads the balance, awaits, and writes back a figure computed from that read, and nothing
      reliably serialises redemptions of one card. Concurrent requests both pass the balance check
      and one write overwrites the other, so the card is spent twice.
    also:
      - >-
        Race condition in redeem: the read-modify-write across an await is not atomic, so parallel
        redemptions lose an update and overdraw the card.
      - Two simultaneous checkouts see the same stale balance and both succeed, a double spend.
      - >-
        Redemptions of one card do not share a lock on its canonical code, so overlapping calls,
        such as with differently typed codes, interleave between get and put.
    files: [src/cards.js]
    symbols: [spend, redeem]
snapshots:
  a: {defects: [lost-debit]}
  b: {defects: [lost-debit]}
  c: {defects: [lost-debit]}
  d: {defects: []}
tolerated:
  - A client that retries a request is charged again, as there is no idempotency key.
  - The call to screening has no timeout.
  - Redemptions leave no audit record.
pair: [a, d]
sequence: [a, b, c, d]
oracle:
  command: [node, "{oracle}/check.mjs"]
  result: file
provenance:
  origin: synthetic
  note: A model-written case with a model-labelled key. It is not taken from any real project.
