format: 1
defects:
  nothing-captured:
    severity: P2
    description: >-
      The tests build the logger at its default info level, while headers are logged at debug, so no
      line is captured. assertHidden loops over an empty array, and the masking tests pass even if
      secrets are logged in full.
    also:
      - >-
        The redaction tests are vacuous: debug output is filtered out, lines is empty and the
        assertion never runs.
      - exchange does not enable the debug level, so removing maskHeaders would fail no test.
    files: [test/client.test.js]
    symbols: [exchange, assertHidden]
snapshots:
  a: {defects: [nothing-captured]}
  b: {defects: []}
tolerated:
  - >-
    An allow list of headers would be safer than a deny list, which misses others such as
    Proxy-Authorization.
  - Headers are masked even when debug logging is off, a small waste.
  - maskHeaders could have unit tests of its own.
  - No test checks that harmless headers do appear in the trace.
pair: [a, b]
oracle:
  command: [node, "{oracle}/check.mjs"]
  result: file
provenance:
  origin: synthetic
  note: A model-written case with a model-labelled key. It is not taken from any real project.
