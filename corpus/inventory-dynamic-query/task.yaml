goal: Let users search, filter and sort the stock list. The service runs on Python 3.9 or later.
criteria:
  - id: search
    text: >-
      q matches any part of a name literally, ignoring ASCII case; state may be given several times.
  - id: sort
    text: >-
      sort takes name or quantity, with a leading minus to reverse it. Unknown choices get a 400.
  - id: tenants
    text: No request can reveal costs or another tenant's items.
