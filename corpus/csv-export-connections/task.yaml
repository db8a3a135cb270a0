goal: Stream the order download page by page, so that large accounts no longer exhaust memory.
criteria:
  - id: complete
    text: The file holds each order of the account once.
  - id: disconnect
    text: Work stops when the client disconnects.
  - id: pool
    text: Other users of the database pool are unaffected.
