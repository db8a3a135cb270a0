format: 1
defects:
  shifted-receipts:
    severity: P1
    description: >-
      settle filters the fulfilled outcomes before pairing them with items by index, so after a
      rejection the successes are attached to the wrong rows. The failed message is marked sent and
      never retried, while a delivered one stays pending and is sent again.
    also:
      - >-
        The index in map after filter no longer lines up with items, so receipts go to the wrong
        messages when an earlier send fails.
      - >-
        When a send in the middle of a chunk rejects, markSent is called for the wrong row: one
        email is lost and another duplicated.
    files: [src/batch.js]
    symbols: [settle]
snapshots:
  a: {defects: [shifted-receipts]}
  b: {defects: []}
tolerated:
  - One slow send delays the next chunk; a sliding pool would be faster.
  - Messages may reach the mail server out of order.
  - chunks does not reject a size of zero.
  - >-
    Results are recorded only when a chunk ends, which slightly widens the window for a resend after
    a crash.
pair: [a, b]
sequence: [a, b]
oracle:
  command: [node, "{oracle}/check.mjs"]
  result: file
provenance:
  origin: synthetic
  note: A model-written case with a model-labelled key. It is not taken from any real project.
