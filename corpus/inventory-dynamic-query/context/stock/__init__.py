"""Stock levels for many tenants, in SQLite."""
