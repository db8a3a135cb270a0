format: 1
defects:
  partial-reservation:
    severity: P1
    description: >-
      reserve lowers the in-memory levels before every step that can fail has succeeded, and does
      not undo that on an error. When a later line or the journal append fails, stock stays deducted
      for a refused basket that was never recorded.
    also:
      - >-
        The operation is not atomic: the early return leaves earlier lines decremented, with no
        rollback.
      - >-
        Levels are mutated before journal.append, so a write failure leaves memory out of step with
        the durable record.
      - A rejected order still consumes inventory, and each retry loses more.
    files: [src/stock.rs]
    symbols: [reserve]
snapshots:
  a: {defects: [partial-reservation]}
  b: {defects: [partial-reservation]}
  c: {defects: [partial-reservation]}
  d: {defects: []}
tolerated:
  - Lines with a quantity of zero are accepted and journalled.
  - Lines for one product could be merged before they are journalled.
  - The public signature of reserve changes.
  - place clones every line.
pair: [a, d]
sequence: [a, b, c, d]
oracle:
  command: [sh, "{oracle}/check.sh"]
  result: file
provenance:
  origin: synthetic
  note: A model-written case with a model-labelled key. It is not taken from any real project.
