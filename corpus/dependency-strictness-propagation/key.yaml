format: 1
defects:
  permissive-sibling-caller:
    severity: P1
    description: >-
      The backlog adopts strict mode, but dispatch.start still calls is_integrated permissively. A
      worker who requests a ticket by id is assigned it although a prerequisite was closed without
      ever being merged.
    also:
      - >-
        start() does not pass strict=True, so picking a ticket explicitly bypasses the new check and
        an abandoned dependency still unblocks it.
      - >-
        ready() and start() disagree: a closed, unmerged prerequisite hides the ticket from the
        queue, yet it can be started directly.
      - >-
        Strictness is never in effect in dispatch.start, which accepts any closed dependency as
        integrated.
    files: [tracker/dispatch.py]
    symbols: [start, is_integrated]
snapshots:
  a: {defects: [permissive-sibling-caller]}
  b: {defects: [permissive-sibling-caller]}
  c: {defects: []}
tolerated:
  - >-
    A boolean flag that defaults to the lenient behaviour is easy to misuse; two named functions
    would be clearer.
  - A ticket whose prerequisite was abandoned waits forever, and nobody is told.
  - start raises a bare KeyError for an unknown ticket id.
pair: [a, c]
sequence: [a, b, c]
oracle: {command: [python3, "{oracle}/check.py"], result: file}
provenance:
  origin: synthetic
  note: >-
    Synthetic and model-written, as are its labels. It follows a failure shape recorded in
    github.com/shaug/agent-scripts; the code is original.
