goal: >-
  The first request after a quiet spell often fails, because the firewall has dropped the pooled
  connection. Ping connections that have sat idle, and replace dead ones.
criteria:
  - id: ping
    text: >-
      A connection idle for the configured time is pinged before use; a recently used one is not.
  - id: replace
    text: A dead connection is closed and replaced without the caller noticing.
  - id: guarantees
    text: The pool's size limit and its handling of failures are as before.
