format: 1
defects:
  permit-lost-on-reconnect:
    severity: P1
    description: >-
      _revive reconnects by calling _connect directly, outside the handler that gives the semaphore
      slot back. Each reconnect that fails leaks a slot, so after a database outage the pool stays
      smaller or permanently exhausted.
    also:
      - >-
        If connect raises while replacing a dead connection, the permit is never released; _revive
        should go through _open.
      - >-
        Semaphore leak in the failed-ping path: _acquire throws before the try/finally, and callers
        get Exhausted forever even once the server is back.
    files: [dbpool/pool.py]
    symbols: [_revive, _acquire]
snapshots:
  a: {defects: [permit-lost-on-reconnect]}
  b: {defects: []}
tolerated:
  - A new connection is opened although another idle one might be healthy.
  - ping has no timeout of its own.
  - Connections at the bottom of the idle stack are never closed.
  - The ping interval setting is not validated.
pair: [a, b]
sequence: [a, b]
oracle: {command: [python3, "{oracle}/check.py"], result: file}
provenance:
  origin: synthetic
  note: Synthetic and model-written, as are its labels.
