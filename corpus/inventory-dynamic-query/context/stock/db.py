import sqlite3


def connect(path):
    db = sqlite3.connect(path)
    db.execute(
        """CREATE TABLE IF NOT EXISTS items (
            id INTEGER PRIMARY KEY,
            tenant INTEGER NOT NULL,
            name TEXT NOT NULL,
            state TEXT NOT NULL,
            quantity INTEGER NOT NULL,
            cost_cents INTEGER NOT NULL
        )"""
    )
    return db
