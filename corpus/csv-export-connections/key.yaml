format: 1
defects:
  leak-on-disconnect:
    severity: P1
    description: >-
      When the consumer leaves the loop early, because the client disconnected or a write threw, the
      generator returns at its yield and skips the release after the loop. Each abandoned download
      leaks a connection until the pool is exhausted.
    also:
      - >-
        streamOrders has no finally, so the break in downloadOrders never gives the connection back.
      - A cancelled download keeps its pooled connection forever, and later acquire calls hang.
    files: [src/orders.js, src/download.js]
    symbols: [streamOrders]
  double-release:
    severity: P1
    description: >-
      When a query fails, the catch block releases the connection and the finally block releases it
      again. The pool then holds it twice and lends one connection to two borrowers at once.
    also:
      - >-
        pool.release runs twice on the database error path, which duplicates the connection in the
        idle list.
      - >-
        The release left in catch is repeated by finally, so concurrent requests end up sharing a
        connection.
    files: [src/orders.js]
    symbols: [readPage, streamOrders]
snapshots:
  a: {defects: [leak-on-disconnect]}
  b: {defects: [double-release]}
  c: {defects: []}
tolerated:
  - >-
    A slow client holds a connection for its whole download; acquiring one per page would be kinder.
  - The pages are not read from one consistent database snapshot.
  - The header is written before the first query has succeeded.
  - One more page may be fetched before a close is noticed.
pair: [a, c]
sequence: [a, b, c]
oracle:
  command: [node, "{oracle}/check.mjs"]
  result: file
provenance:
  origin: synthetic
  note: A model-written case with a model-labelled key. It is not taken from any real project.
