goal: Reserve a whole basket, kits included, in one call and one journal entry.
criteria:
  - id: basket
    text: An accepted basket reserves every line of every item.
  - id: agree
    text: Stock levels always agree with the journal.
  - id: errors
    text: An error names the product that is short or unknown.
