goal: Accept event blocks of up to 1 MiB, without searching the whole buffer again after every read.
criteria:
  - id: linear
    text: Searching a block takes time in proportion to its length.
  - id: same
    text: Streams that decoded before give the same blocks.
  - id: limit
    text: A block above the limit is an error.
