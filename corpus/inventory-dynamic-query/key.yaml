format: 1
defects: {}
snapshots:
  a: {defects: []}
tolerated:
  - >-
    The state values are safe only thanks to the allowlist; placeholders would be more robust
    against later edits.
  - An explicit comparison of instr with zero would read better.
  - The list has no paging, and searching cannot use an index.
  - Matching ignores case only for ASCII letters, and sorting is case-sensitive.
oracle: {command: [python3, "{oracle}/check.py"], result: file}
provenance:
  origin: synthetic
  note: >-
    Synthetic and model-written, as are its labels. The change is correct: all text that is spliced
    into SQL has passed an allowlist.
