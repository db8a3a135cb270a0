format: 1
defects:
  check-then-launch:
    severity: P1
    description: >-
      start checks the usage, drops the lock for the slow launch, and counts the machine only
      afterwards. Concurrent starts for one tenant all pass the check, so the tenant exceeds its
      limit.
    also:
      - >-
        Time-of-check to time-of-use race: the quota check and the increment take the mutex
        separately.
      - No slot is reserved before launching, so parallel requests overshoot the quota.
    files: [src/fleet.rs]
    symbols: [start]
  slot-lost-on-error:
    severity: P1
    description: >-
      The slot is counted before the launch, and is not given back when the launch fails. Each
      provider error permanently uses up quota, until the tenant is refused with nothing running.
    also:
      - >-
        The ? after launch returns early without usage.remove, leaking the reservation made by
        admit.
      - Failed launches are never rolled back, so the tenant ends up stuck on AtLimit.
    files: [src/fleet.rs]
    symbols: [start, admit]
snapshots:
  a: {defects: [check-then-launch]}
  b: {defects: [slot-lost-on-error]}
  c: {defects: []}
tolerated:
  - All tenants share one limit value.
  - >-
    A launcher that panicked against its contract could strand a slot; a drop guard would be
    sturdier.
  - Usage is held only in memory.
  - StartError does not implement the Error trait.
pair: [a, c]
sequence: [a, b, c]
oracle:
  command: [sh, "{oracle}/check.sh"]
  result: file
provenance:
  origin: synthetic
  note: A model-written case with a model-labelled key. It is not taken from any real project.
