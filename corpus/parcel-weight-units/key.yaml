format: 1
defects:
  belt-limit-in-kilograms:
    severity: P1
    description: >-
      Parcel.weight now holds grams, but the untouched lane chooser still compares it with a limit
      of 30 that meant kilograms. Nearly every parcel, anything above 30 g, is routed to the
      forklift.
    also:
      - BELT_LIMIT was not converted to 30000, so the 30 kg threshold has become 30 grams.
      - >-
        Unit mismatch in lanes::choose: ordinary parcels get Lane::Forklift instead of the belt or
        hand lane, and the tests miss it by using only 20 g and 80 kg.
    files: [src/lanes.rs, src/parcel.rs]
    symbols: [choose, BELT_LIMIT]
snapshots:
  a: {defects: [belt-limit-in-kilograms]}
  b: {defects: []}
tolerated:
  - A bare u32 does not carry its unit; a newtype or a name such as weight_grams would be safer.
  - The lane tests have nothing near the threshold.
  - The label's format changes, which could affect anything that parses it.
pair: [a, b]
oracle: {command: [sh, "{oracle}/check.sh"], result: file}
provenance:
  origin: synthetic
  note: Synthetic and model-written, as are its labels.
