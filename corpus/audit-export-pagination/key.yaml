format: 1
defects:
  tied-events-skipped:
    severity: P1
    description: >-
      The cursor does not mark an exact position among events with the same timestamp. When a page
      ends inside such a group, the next page resumes in the wrong place and events are silently
      missing from the export.
    also:
      - >-
        Timestamps have one-second resolution and are not unique, so covers() skips the remaining
        ties at a page boundary; it needs a tie-breaker.
      - >-
        The id in the cursor has no effect because event.at <= self.at already covers that entire
        second, so same-second events are still dropped.
      - >-
        The cursor compares (at, id) but the trail keeps equal times in arrival order with random
        ids, so tied events are lost or duplicated between pages.
    files: [src/cursor.rs, src/export.rs, src/trail.rs]
    symbols: [covers, Cursor, list]
snapshots:
  a: {defects: [tied-events-skipped]}
  b: {defects: [tied-events-skipped]}
  c: {defects: [tied-events-skipped]}
  d: {defects: []}
tolerated:
  - Each page scans from the start of the trail, where a binary search would do.
  - The cursor is neither signed nor tied to the until argument.
  - Changing the signature of list breaks outside callers.
  - Events of one second are not necessarily listed in their order of arrival.
pair: [a, d]
sequence: [a, b, c, d]
oracle: {command: [sh, "{oracle}/check.sh"], result: file}
provenance:
  origin: synthetic
  note: Synthetic and model-written, as are its labels.
