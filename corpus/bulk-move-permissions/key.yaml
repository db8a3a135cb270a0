format: 1
defects:
  first-id-only:
    severity: P0
    description: >-
      editable checks the editor role only on the folder of the first ID. A caller who lists an own
      document first can move or rename documents from any other folder, and read them once moved.
    also:
      - Only unique[0] is authorized; the remaining ids are loaded with no permission check (IDOR).
      - >-
        The code assumes that all selected documents share one source folder, so a mixed selection
        bypasses access control.
    files: [src/selection.js]
    symbols: [editable, moveSelection]
  body-overrides-user:
    severity: P0
    description: >-
      The rename route spreads the request body after the session user, so a user field in the body
      replaces the authenticated one. Anyone can impersonate an editor and rename that editor's
      documents.
    also:
      - >-
        In { user, ...body } the client controls user, which lets an attacker spoof another
        identity.
      - >-
        Spread order in selection.rename allows privilege escalation: body.user overwrites the
        verified user.
    files: [src/routes.js]
    symbols: [renameSelection]
snapshots:
  a: {defects: [first-id-only, body-overrides-user]}
  b: {defects: [body-overrides-user]}
  c: {defects: []}
tolerated:
  - The length of a prefix or suffix is not limited.
  - An empty prefix and suffix still count the documents as changed.
  - No test reaches the limit on selection size.
pair: [a, c]
sequence: [a, b, c]
oracle:
  command: [node, "{oracle}/check.mjs"]
  result: file
provenance:
  origin: synthetic
  note: A model-written case with a model-labelled key. It is not taken from any real project.
