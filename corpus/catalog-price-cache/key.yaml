format: 1
defects:
  descendants-keep-old-price:
    severity: P1
    description: >-
      A price depends on the discounts of all ancestor categories, but set_discount does not
      invalidate the whole subtree. Products in nested categories keep a stale cached price when a
      sale starts or ends higher up.
    also:
      - >-
        _reprice misses subcategories, so changing a parent category's discount leaves outdated
        prices in the memo.
      - >-
        Invalidation stops at direct children, and grandchildren still serve the price from before
        the inherited discount changed.
      - >-
        A subcategory with its own discount is skipped when evicting, though the maximum over the
        lineage can still change, so its prices go stale.
    files: [shop/catalog.py]
    symbols: [_reprice, set_discount]
snapshots:
  a: {defects: [descendants-keep-old-price]}
  b: {defects: [descendants-keep-old-price]}
  c: {defects: [descendants-keep-old-price]}
  d: {defects: []}
tolerated:
  - Changing a discount scans every product.
  - The cache has no size limit beyond the size of the catalogue.
  - Setting a discount to its current value still evicts prices.
pair: [a, d]
sequence: [a, b, c]
oracle: {command: [python3, "{oracle}/check.py"], result: file}
provenance:
  origin: synthetic
  note: Synthetic and model-written, as are its labels.
