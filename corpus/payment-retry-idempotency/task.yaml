goal: >-
  Brief gateway hiccups send too many orders to reconciliation. Retry when the gateway is busy or
  does not answer.
criteria:
  - id: retries
    text: A request is tried up to four times, with growing waits.
  - id: final
    text: Declines and invalid requests are not retried.
  - id: amounts
    text: Customers pay exactly what their paid orders come to.
