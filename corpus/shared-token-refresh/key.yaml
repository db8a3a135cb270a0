format: 1
defects: {}
snapshots:
  a: {defects: []}
tolerated:
  - The call to the issuer has no timeout or backoff.
  - The renewal margin could be configurable.
  - Date.now is not monotonic.
  - A comment could say why discard compares values.
oracle:
  command: [node, "{oracle}/check.mjs"]
  result: file
provenance:
  origin: synthetic
  note: A model-written case with a model-labelled key. It is not taken from any real project.
