format: 1
defects: {}
snapshots:
  a: {defects: []}
tolerated:
  - The cast to i16 and the use of zero for an empty window deserve comments.
  - Malformed, repeated and late packets share one counter.
  - Changing state inside a filter closure is easy to overlook.
  - No test jumps forward by more than the window.
  - Link can no longer be built with a struct literal.
oracle:
  command: [sh, "{oracle}/check.sh"]
  result: file
provenance:
  origin: synthetic
  note: A model-written case with a model-labelled key. It is not taken from any real project.
