format: 1
defects:
  fixed-length-window:
    severity: P2
    description: >-
      bounds converts local midnight to UTC and then adds 24 hours. When daylight saving changes,
      the local day lasts 23 or 25 hours, so an hour of sales is counted twice or left out of every
      digest.
    also:
      - start + DAY is wrong across a DST transition; the end should be the next local midnight.
      - >-
        The window assumes every day is 24 hours long, so consecutive digests overlap in spring and
        leave a gap in autumn when the clocks change.
    files: [sales/days.py]
    symbols: [bounds]
  yesterday-taken-from-utc:
    severity: P1
    description: >-
      last_full_day takes the date from the UTC clock and ignores the shop's zone. A shop west of
      Greenwich is mailed a partial digest before its day ends, which is marked sent and never
      corrected; eastern shops get theirs hours late.
    also:
      - >-
        now.date() is the UTC date, so at 00:00 UTC an American shop's still-running day is reported
        and its evening sales are lost.
      - >-
        send_due picks yesterday without converting now to shop.zone, so the mail goes out too early
        or too late.
    files: [sales/days.py, sales/digest.py]
    symbols: [last_full_day, send_due]
snapshots:
  a: {defects: [fixed-length-window, yesterday-taken-from-utc]}
  b: {defects: []}
tolerated:
  - An unknown zone name makes Shop.from_row raise.
  - Setting or changing a shop's zone makes one digest overlap the previous one or leave a gap.
  - A mail failure for one shop delays the shops after it.
  - Days missed while the job was down are not sent later.
  - The tests use only fixed offsets.
pair: [a, b]
oracle: {command: [python3, "{oracle}/check.py"], result: file}
provenance:
  origin: synthetic
  note: Synthetic and model-written, as are its labels.
