goal: Speed up the mail worker by sending up to four messages at a time.
criteria:
  - id: parallel
    text: No more than four sends are in flight.
  - id: records
    text: The outbox ends each flush in the state that sending one by one would leave.
  - id: totals
    text: flush still returns how many were sent and how many failed.
