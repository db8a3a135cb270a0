goal: Extend the compatibility test to both released prompt versions and both roles.
criteria:
  - id: versions
    text: Each version must exercise its own frozen prompt.
  - id: production
    text: The resolver behaves as before.
