goal: Cache unit prices in the storefront, to take load off the pricing service.
criteria:
  - id: reuse
    text: A price is reused for ten minutes, and simultaneous lookups share a call.
  - id: same
    text: Apart from prices being up to ten minutes old, shoppers notice no difference.
  - id: bounded
    text: Memory use is bounded.
