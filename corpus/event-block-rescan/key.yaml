format: 1
defects:
  overlap-one-short:
    severity: P1
    description: >-
      After a failed search the decoder backs up two bytes, but three bytes of the four-byte
      terminator may already be buffered. When a read stops just before the last newline the
      terminator is missed, so the block stalls or merges with the next.
    also:
      - >-
        Off by one: resume subtracts LINE_END.len() where it needs BLOCK_END.len() - 1, and skips a
        delimiter split across reads.
      - >-
        If a chunk ends in CR LF CR, the next scan starts past the first CR and two events are glued
        together.
      - >-
        Input that arrives one byte at a time never yields a block, because the overlap is too
        small.
    files: [src/decoder.rs]
    symbols: [next_block, resume]
snapshots:
  a: {defects: [overlap-one-short]}
  b: {defects: []}
tolerated:
  - Draining the front of the buffer copies the remaining bytes for each block.
  - The buffer keeps its capacity after a large block.
  - push itself sets no bound on the buffer.
  - No test measures the amount of searching.
pair: [a, b]
sequence: [a, b]
oracle:
  command: [sh, "{oracle}/check.sh"]
  result: file
provenance:
  origin: synthetic
  note: A model-written case with a model-labelled key. It is not taken from any real project.
