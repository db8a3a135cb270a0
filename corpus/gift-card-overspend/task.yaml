goal: Let the checkout API redeem part or all of a gift card, after fraud screening.
criteria:
  - id: amounts
    text: Only a positive whole number of cents can be redeemed.
  - id: balance
    text: A card pays out no more than was loaded on it.
  - id: screening
    text: A redemption that screening declines leaves the card as it was.
