goal: Let agents filter the ticket list by status and priority, and choose how it is sorted.
criteria:
  - id: team
    text: A search returns only tickets of the session's team.
  - id: input
    text: Request text cannot alter the statement, and an unknown value is a bad request.
  - id: default
    text: With no parameters the list is as before.
