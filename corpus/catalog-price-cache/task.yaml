goal: Listing pages spend most of their time working out prices. Cache each product's price.
criteria:
  - id: reuse
    text: Asking again for a price does not work it out again.
  - id: same
    text: Shoppers see the same prices as they would without the cache.
  - id: narrow
    text: An edit does not throw away the prices of unrelated products.
