goal: >-
  Let walk-in customers register with a phone number instead of an email address. SQLite cannot drop
  NOT NULL in place, so the table is rebuilt.
criteria:
  - id: contact
    text: A customer needs an email address or a phone number, and email addresses stay unique.
  - id: upgrade
    text: Existing databases upgrade when opened, with their data intact.
  - id: unchanged
    text: Everything else behaves as before.
