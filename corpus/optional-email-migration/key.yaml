format: 1
defects:
  rebuild-cascades-to-children:
    severity: P0
    description: >-
      The migration turns foreign keys off inside the runner's transaction, where SQLite ignores
      that pragma. Dropping the old customers table therefore fires the cascading delete and wipes
      every stored address during the upgrade.
    also:
      - >-
        PRAGMA foreign_keys=OFF is a no-op after BEGIN, so DROP TABLE customers cascades and all
        rows of addresses are lost.
      - >-
        Upgrading a populated database destroys its addresses, because the parent table is dropped
        while enforcement is still on.
    files: [crm/schema.py, crm/db.py]
    symbols: [MIGRATIONS, migrate]
  constraints-left-disabled:
    severity: P1
    description: >-
      migrate switches foreign keys off before its transaction and nothing effective switches them
      back on. Every connection then runs unenforced, so erasing a customer leaves their addresses
      behind and orphans can be inserted.
    also:
      - >-
        Foreign key enforcement is never re-enabled after migrating: the closing pragma runs inside
        the transaction and does nothing, so erase no longer cascades.
      - >-
        connect() returns a connection with foreign_keys off, and a new customer who reuses an id
        inherits an erased customer's orphaned addresses.
    files: [crm/db.py]
    symbols: [migrate, connect]
snapshots:
  a: {defects: [rebuild-cascades-to-children]}
  b: {defects: [constraints-left-disabled]}
  c: {defects: []}
tolerated:
  - Phone numbers are neither validated nor unique.
  - The runner does not run foreign_key_check before committing.
  - There is no way to downgrade.
  - The upgrade test has no address rows.
pair: [a, c]
sequence: [a, b, c]
oracle: {command: [python3, "{oracle}/check.py"], result: file}
provenance:
  origin: synthetic
  note: Synthetic and model-written, as are its labels.
