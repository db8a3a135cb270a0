goal: Drop repeated sensor packets, so that no reading is counted twice.
criteria:
  - id: once
    text: A packet is delivered at most once.
  - id: late
    text: A packet up to 63 places behind the newest is delivered; an older one is dropped.
  - id: count
    text: Every datagram that is not delivered is counted as dropped.
