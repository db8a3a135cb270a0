goal: >-
  Exporting a large account's audit trail in one response times out. Return it in pages, with a
  cursor for the next page.
criteria:
  - id: complete
    text: >-
      Following the cursors gives a client the whole export, oldest first, with nothing repeated.
  - id: size
    text: A page holds at most the requested number of events, which is kept between 1 and 500.
  - id: purge
    text: A cursor still works after old events are purged, and a malformed one is an error.
