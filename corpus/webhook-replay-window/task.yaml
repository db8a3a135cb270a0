goal: >-
  A captured warehouse delivery can be posted again at any later time. Limit how long a signed
  delivery stays valid.
criteria:
  - id: age
    text: Deliveries sent more than five minutes ago are refused.
  - id: skew
    text: The sender's clock may be up to 30 seconds ahead, and no more.
  - id: tests
    text: Tests protect both limits from regressions.
