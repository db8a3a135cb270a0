goal: Let people move or rename a selection of documents from the search results in one request.
criteria:
  - id: roles
    text: A selection follows the same access rules as a single document.
  - id: whole
    text: A refused request changes nothing.
  - id: size
    text: A selection holds between 1 and 100 documents.
