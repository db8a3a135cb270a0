format: 1
defects:
  foreign-revision-exposed:
    severity: P0
    description: >-
      _locate authorizes the page but fetches the revision by its global id without checking that it
      belongs to that page. Anyone with access to one page can read, or copy by restoring, the
      contents of every private page.
    also:
      - >-
        IDOR: revision.page_id is never compared with the authorized page, and ids are sequential,
        so a user can enumerate other pages' revisions.
      - >-
        read_revision leaks documents across pages: pass your own page id together with somebody
        else's revision id.
    files: [wiki/api.py]
    symbols: [_locate, read_revision]
  restore-needs-no-editor:
    severity: P1
    description: >-
      restore goes through _locate, which asks only for the default reader role, and then writes. A
      read-only member can overwrite the page by rolling it back.
    also:
      - >-
        Privilege escalation: save requires Role.EDITOR but restore does not, so readers can modify
        content.
      - Missing write permission check on restore lets a viewer revert the page.
    files: [wiki/api.py]
    symbols: [restore, _locate]
snapshots:
  a: {defects: [foreign-revision-exposed, restore-needs-no-editor]}
  b: {defects: [foreign-revision-exposed]}
  c: {defects: []}
tolerated:
  - revisions_of scans all revisions, and history has no paging or retention limit.
  - Gaps in the global revision numbers hint at how busy other pages are.
  - Id allocation is not thread-safe.
  - Text saved before this change has no revision of its own.
pair: [a, c]
sequence: [a, b, c]
oracle: {command: [python3, "{oracle}/check.py"], result: file}
provenance:
  origin: synthetic
  note: Synthetic and model-written, as are its labels.
