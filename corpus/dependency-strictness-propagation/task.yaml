goal: >-
  Workers have been building on tickets that were closed but never merged. A prerequisite should
  count as done only once its commit is on trunk.
criteria:
  - id: prerequisites
    text: Work does not begin on a ticket until the commits of all its prerequisites are on trunk.
  - id: burndown
    text: The burndown chart goes on treating every closed ticket as finished.
  - id: tests
    text: Tests cover the new rule.
