format: 1
defects:
  unowned-scan-skips-comparison:
    severity: P1
    description: >-
      The reaper's release compares owners only if the scan saw one. A claim that was unowned when
      scanned and is taken before the release gets deleted anyway, so its new worker loses a live
      claim and the job runs twice.
    also:
      - >-
        Race between expired() and release(): an owner of None acts as a wildcard, so a worker that
        takes the offer during save_logs has its fresh claim removed.
      - >-
        For an expired offer with no owner, sweep performs an unconditional release, the same as an
        admin cancel, even if someone acquired the job in the meantime.
      - >-
        Time-of-check to time-of-use gap: ownerless claims are not rechecked atomically, and a newly
        taken job is freed and offered again.
    files: [jobs/reaper.py, jobs/claims.py]
    symbols: [sweep, release]
snapshots:
  a: {defects: [unowned-scan-skips-comparison]}
  b: {defects: [unowned-scan-skips-comparison]}
  c: {defects: [unowned-scan-skips-comparison]}
  d: {defects: []}
tolerated:
  - Logs may be uploaded for a job that then turns out not to be freed.
  - The handler around save_logs catches every exception, which is broad.
  - A job whose upload always fails is retried on every sweep, with no limit.
  - A step that outlasts the TTL lets the claim lapse while the worker is still busy.
  - Nothing shown starts the reaper's thread.
pair: [a, d]
sequence: [a, b, c, d]
oracle: {command: [python3, "{oracle}/check.py"], result: file}
provenance:
  origin: synthetic
  note: >-
    Synthetic and model-written, as are its labels. It follows a failure shape recorded in
    github.com/shaug/agent-scripts; the code is original.
