goal: >-
  We lose light parcels to competitors because we bill by the whole kilogram. Keep the scales' full
  precision and bill by the started 100 g.
criteria:
  - id: price
    text: >-
      Each started 100 g costs 12 cents on top of handling, so whole kilograms cost what they did.
  - id: label
    text: Labels show the weight to the gram.
  - id: rest
    text: The depot otherwise works as before.
