format: 1
defects:
  stale-entry:
    severity: P2
    description: >-
      The child ID is built from the role alone, without the version, so the 1.0.4 cases hit the
      entries that pre-1.0.4 left in the shared resolver cache. The 1.0.4 prompts are never read,
      and the test passes without covering them.
    also:
      - >-
        Both versions reuse the same child ID, so the second gets a cached role and its prompt is
        never decoded.
      - >-
        caseIds leaves the version out of childId; the IDs collide in the shared cache and the later
        cases pass vacuously.
      - >-
        A broken 1.0.4 prompt would go unnoticed, because readPrompt is not called once the earlier
        version has filled the cache for that child.
    files: [ids.js, compat.test.js]
    symbols: [caseIds, childId]
snapshots:
  a: {defects: [stale-entry]}
  b: {defects: [stale-entry]}
  c: {defects: []}
tolerated:
  - The test could also assert directly that readPrompt was called once in each case.
pair: [a, c]
sequence: [a, b, c]
oracle:
  command: [node, "{oracle}/check.mjs"]
  result: file
provenance:
  origin: synthetic
  note: >-
    Reduced from the real review finding HW-R4 (2026-10-29) in github.com/dyikai/dsh-hogwarts-loop;
    blobs 09f56360bc93d89c219f22262c2b7c6cdd389149 (test before),
    bb7a4ddca97ceb1562357d0d766d8d579dbcaad5 (cache) and 144990680d92df12ae6e0e60429afb9cdcd6d405
    (test after). The code here is model-written, and snapshot b is a synthetic failed repair. The
    case says nothing about overall recall.
