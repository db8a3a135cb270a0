format: 1
defects: {}
snapshots:
  a: {defects: []}
tolerated:
  - The cast to i16 is deliberate serial-number arithmetic, and a comment could say so.
  - A jump of 32768 or more reads as a late frame, which the session rules make unreachable.
  - The window's size is now implied by the width of u64, with no named constant.
  - A local variable shadows the lead function.
oracle: {command: [sh, "{oracle}/check.sh"], result: file}
provenance:
  origin: synthetic
  note: >-
    Synthetic and model-written, as are its labels. The change is correct: the wrapping subtraction,
    narrowing cast and discarded shifts are all intended.
