format: 1
defects:
  key-omits-tab-stop:
    severity: P2
    description: >-
      The cache key holds the line and the columns but not tab_stop, on which the layout also
      depends. After the tab setting changes, cached lines come back with their old spacing and
      wrapping.
    also:
      - Key leaves out style.tab_stop, so changing the tab width returns stale rows.
      - >-
        wrap::rows expands tabs using a style field that is missing from the key, and nothing clears
        the cache when that field is edited.
    files: [src/pane.rs]
    symbols: [Key, rows]
  hits-do-not-refresh:
    severity: P2
    description: >-
      get_or returns a hit without updating the entry's tick, so eviction goes by insertion order. A
      line drawn constantly is still thrown out and recomputed once 256 others have passed.
    also:
      - Recent is FIFO rather than LRU, because reading an entry never bumps its timestamp.
      - Hot entries like the header get evicted first, as recency is recorded only on insert.
    files: [src/recent.rs]
    symbols: [get_or, Recent]
snapshots:
  a: {defects: [key-omits-tab-stop, hits-do-not-refresh]}
  b: {defects: [key-omits-tab-stop]}
  c: {defects: []}
tolerated:
  - Eviction scans all entries.
  - Even a hit allocates a key and clones the rows.
  - The bound counts lines and not bytes.
  - A capacity of zero would still keep one entry.
pair: [a, c]
sequence: [a, b]
oracle: {command: [sh, "{oracle}/check.sh"], result: file}
provenance:
  origin: synthetic
  note: Synthetic and model-written, as are its labels.
