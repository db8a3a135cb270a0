format: 1
defects:
  still-seconds:
    severity: P1
    description: >-
      parseDuration now returns milliseconds, but an untouched caller still treats the result as
      seconds, making its period 1000 times too long: invites stay open for about 19 years, or
      trashed files are never deleted.
    also:
      - >-
        dueForDeletion still multiplies by 1000, so the 30-day retention becomes 82 years and the
        trash is never purged.
      - >-
        createInvite adds milliseconds to a Unix timestamp in seconds, so invitations effectively
        never expire.
      - The unit change was not carried to every call site; trash.js or invites.js was not updated.
    files: [src/accounts/invites.js, src/jobs/trash.js, src/duration.js]
    symbols: [parseDuration, createInvite, dueForDeletion]
snapshots:
  a: {defects: [still-seconds]}
  b: {defects: [still-seconds]}
  c: {defects: []}
tolerated:
  - Repeated or unordered units, such as 1s1s, are accepted.
  - A name that states the unit would be clearer than parseDuration.
  - Huge amounts are not checked for overflow.
  - Invites and the trash job have no tests of their own.
pair: [a, c]
sequence: [a, b, c]
oracle:
  command: [node, "{oracle}/check.mjs"]
  result: file
provenance:
  origin: synthetic
  note: A model-written case with a model-labelled key. It is not taken from any real project.
