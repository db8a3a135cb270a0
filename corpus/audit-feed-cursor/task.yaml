goal: >-
  Page the audit events endpoint with an opaque cursor, so that large accounts can export their
  trail.
criteria:
  - id: walk
    text: Following next from the first page yields every event that existed then, once each.
  - id: order
    text: Events come in order of time, latest first; no finer order is promised.
  - id: input
    text: A bad limit or cursor is a bad request.
