goal: >-
  Shops complain that the daily sales digest does not match their till, because it runs from
  midnight UTC. Give each shop a time zone and report on its own calendar day.
criteria:
  - id: totals
    text: Each sale is counted in one digest, that of the shop's calendar day on which it was made.
  - id: delivery
    text: A digest is mailed once, by the first run after its day is over.
  - id: default
    text: Shops with no zone keep today's behaviour.
