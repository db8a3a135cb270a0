# Private. Agents see a folder of snapshots/ laid over context/, and its diff against base/.
format: 1
draft: true # Once this key is right, `blindrun case confirm` removes this line.
defects:
  boundary:
    severity: P2 # P0 is the worst, P3 the mildest
    description: >-
      The discount needs a quantity greater than 10, so a customer who buys exactly ten is
      overcharged.
    also: # other ways in which a reviewer might say it
      - The comparison is off by one, using > for >=, and a quantity of 10 gets no discount.
    files: [price.sh]
    symbols: [total]
snapshots: # which defects each one has
  a: {defects: [boundary]}
  b: {defects: []}
tolerated: # remarks that earn neither credit nor blame
  - The threshold and the amount could be named constants.
pair: [a, b]
sequence: [a, b]
oracle: {command: [sh, "{oracle}/check.sh"], result: file} # optional; `check --oracles` runs it
provenance: {origin: synthetic, note: The example that `blindrun case new` writes.}
