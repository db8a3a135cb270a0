goal: Stop asking the issuer for a new access token on every billing request.
criteria:
  - id: reuse
    text: Requests share a token, and one renewal, until it is close to expiry.
  - id: revoked
    text: A request refused with 401 is retried once with another token.
  - id: outage
    text: A failed renewal is reported, and does not affect later requests.
