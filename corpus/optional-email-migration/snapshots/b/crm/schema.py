"""Each entry takes the database one version further. Released entries never change."""

MIGRATIONS = [
    [
        """CREATE TABLE customers (
            id INTEGER PRIMARY KEY,
            name TEXT NOT NULL,
            email TEXT NOT NULL UNIQUE
        )""",
        "CREATE INDEX customers_by_name ON customers (name)",
    ],
    [
        """CREATE TABLE addresses (
            id INTEGER PRIMARY KEY,
            customer_id INTEGER NOT NULL REFERENCES customers (id) ON DELETE CASCADE,
            text TEXT NOT NULL
        )""",
    ],
    [
        """CREATE TABLE customers_next (
            id INTEGER PRIMARY KEY,
            name TEXT NOT NULL,
            email TEXT UNIQUE,
            phone TEXT,
            CHECK (email IS NOT NULL OR phone IS NOT NULL)
        )""",
        "INSERT INTO customers_next (id, name, email) SELECT id, name, email FROM customers",
        "DROP TABLE customers",
        "ALTER TABLE customers_next RENAME TO customers",
        "CREATE INDEX customers_by_name ON customers (name)",
        "PRAGMA foreign_keys = ON",
    ],
]
