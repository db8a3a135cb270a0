format: 1
tags: [javascript, local, regression, edge-case]
defects:
  cursor-after-closepath:
    severity: P1
    description: >-
      applyMatrixToPathData tracks the current point but has no case for closepath, so the cursor does not return to the
      start of the subpath. After a z, and any relative commands that follow it, an absolute H, V or A is computed from
      the wrong point and the transformed shape is distorted.
    also:
    - "Z does not reset cursor to start, so later horizontal and vertical lines get a wrong coordinate."
    - "The subpath's start is recorded but never used, which corrupts transformed paths with several subpaths."
    files: [plugins/_applyTransforms.js]
    symbols: [applyMatrixToPathData, cursor, start]
snapshots:
  a: {defects: [cursor-after-closepath]}
  b: {defects: []}
pair: [a, b]
provenance: {origin: git, labels: model-labelled}
