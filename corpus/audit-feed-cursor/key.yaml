format: 1
defects:
  ties-skipped:
    severity: P1
    description: >-
      Events of one transaction share a timestamp, and the sort and the cursor do not agree on a
      total order among them. When a page boundary falls inside such a group, events with the same
      timestamp are skipped or repeated.
    also:
      - >-
        The cursor compares at with a strict less-than and has no working tie-breaker, so events in
        the same millisecond are lost between pages.
      - Pagination drops audit events whose at equals that of the last event on the page.
      - >-
        newestFirst does not order equal timestamps by ID (subtracting UUID strings gives NaN), so
        it disagrees with comesAfter and pages miss or duplicate rows.
    files: [src/feed.js, src/cursor.js]
    symbols: [comesAfter, newestFirst, encodeCursor]
snapshots:
  a: {defects: [ties-skipped]}
  b: {defects: [ties-skipped]}
  c: {defects: [ties-skipped]}
  d: {defects: []}
tolerated:
  - Each page filters and sorts the account's whole trail.
  - The cursor is not signed, though it cannot reach another account.
  - Existing clients that pass no limit now get only 50 events.
  - An empty cursor is treated as no cursor.
pair: [a, d]
sequence: [a, b, c]
oracle:
  command: [node, "{oracle}/check.mjs"]
  result: file
provenance:
  origin: synthetic
  note: A model-written case with a model-labelled key. It is not taken from any real project.
