goal: Limit how many build machines each tenant can have at once.
criteria:
  - id: limit
    text: A tenant never has more machines than the limit, and can always use all of it.
  - id: independent
    text: One tenant's slow launch does not hold up another tenant.
  - id: errors
    text: A refusal can be told apart from a provider error.
