format: 1
defects:
  expiry-test-is-vacuous:
    severity: P2
    description: >-
      The test for old deliveries changes the timestamp after signing, so the request is refused for
      its signature before its age is looked at. The test passes even with the expiry check deleted,
      which leaves replay protection untested.
    also:
      - >-
        test_old_deliveries_are_refused gets its 401 for the wrong reason: replace() does not
        re-sign, so the HMAC mismatches and MAX_AGE is never exercised.
      - >-
        The stale delivery test cannot fail if the age limit is removed; it needs a validly signed
        message with an old timestamp.
    files: [tests/test_endpoint.py]
    symbols: [test_old_deliveries_are_refused]
snapshots:
  a: {defects: [expiry-test-is-vacuous]}
  b: {defects: []}
tolerated:
  - A delivery can still be repeated within the five minutes, since no nonce is stored.
  - The limits are constants and cannot be configured.
  - The reason for a refusal is not logged.
pair: [a, b]
oracle: {command: [python3, "{oracle}/check.py"], result: file}
provenance:
  origin: synthetic
  note: Synthetic and model-written, as are its labels.
