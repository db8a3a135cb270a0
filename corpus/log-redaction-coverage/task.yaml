goal: Trace calls to the partner API, with their headers, to help with support tickets.
criteria:
  - id: masked
    text: Values of Authorization, Cookie, Set-Cookie and X-Api-Key never reach the log.
  - id: guarded
    text: Tests guard the masking of each of those headers.
  - id: intact
    text: The transport and the caller still see the real headers.
