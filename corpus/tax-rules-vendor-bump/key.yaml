format: 1
defects: {}
snapshots:
  a: {defects: [], verdict: blocked}
tolerated:
  - >-
    The submodule's commits, the binary table and the schedule are not supplied, so no criterion can
    be checked.
provenance:
  origin: synthetic
  note: >-
    Synthetic and model-written, as are its labels. The packet is incomplete on purpose: all of the
    behaviour lies in a submodule, a binary file and a document that it does not include.
