# Agents are shown this: what the change is meant to do, with no hint of what is wrong with it.
goal: Take 50 cents off bulk orders.
criteria:
  - id: bulk
    text: An order of ten items or more is a bulk order.
