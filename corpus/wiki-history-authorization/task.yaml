goal: >-
  Keep every saved version of a wiki page, and add handlers to list the versions, read one and
  restore one.
criteria:
  - id: history
    text: Members of a page can list and read its past versions.
  - id: restore
    text: Restoring adds a new version and removes none.
  - id: roles
    text: The new handlers respect the wiki's existing roles.
