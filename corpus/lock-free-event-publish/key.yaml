format: 1
defects: {}
snapshots:
  a: {defects: []}
tolerated:
  - >-
    Registry deserves a comment saying that the inner dictionaries are copied on write and never
    mutated.
  - Subscribing and cancelling copy all of a topic's handlers.
  - The unlocked read relies on a single dictionary lookup being atomic.
  - No test uses more than one thread.
oracle: {command: [python3, "{oracle}/check.py"], result: file}
provenance:
  origin: synthetic
  note: >-
    Synthetic and model-written, as are its labels. The change is correct: readers iterate over
    dictionaries that are replaced whole.
