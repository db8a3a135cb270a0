format: 1
defects: {}
snapshots:
  a: {defects: []}
tolerated:
  - The new sort orders have no index.
  - Strict equality would be more consistent than the loose null comparisons.
  - The list is still capped at 100 rows, with no paging.
  - The statuses are listed both here and in the schema.
  - No test filters on priority zero.
oracle:
  command: [node, "{oracle}/check.mjs"]
  result: file
provenance:
  origin: synthetic
  note: A model-written case with a model-labelled key. It is not taken from any real project.
