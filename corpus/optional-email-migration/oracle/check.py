"""Upgrades a populated version 2 database, then uses new and reopened connections."""

import json
import os
import sqlite3
import sys
import tempfile
from contextlib import closing

RESULT = os.environ.pop("BLINDRUN_RESULT")
sys.dont_write_bytecode = True
sys.path.insert(0, os.getcwd())

from crm import addresses, customers
from crm.db import connect

VERSION_TWO = """
CREATE TABLE customers (id INTEGER PRIMARY KEY, name TEXT NOT NULL, email TEXT NOT NULL UNIQUE);
CREATE INDEX customers_by_name ON customers (name);
CREATE TABLE addresses (
    id INTEGER PRIMARY KEY,
    customer_id INTEGER NOT NULL REFERENCES customers (id) ON DELETE CASCADE,
    text TEXT NOT NULL
);
INSERT INTO customers VALUES (4, 'A', 'a@example.com'), (9, 'B', 'b@example.com');
INSERT INTO addresses VALUES (1, 4, 'north'), (2, 9, 'south'), (3, 9, 'east');
PRAGMA user_version = 2;
"""


def old_database(path):
    with closing(sqlite3.connect(path)) as db:
        db.executescript(VERSION_TWO)
    return path


def upgrade_keeps_rows(path):
    with closing(connect(path)) as db:
        customers.add(db, "C", phone="555-0100")
        kept = customers.names(db), addresses.of(db, 4), addresses.of(db, 9)
    return kept == (["A", "B", "C"], ["north"], ["south", "east"])


def references_are_enforced(path):
    with closing(connect(path)) as db:
        customer = customers.add(db, "D", phone="555-0101")
        addresses.add(db, customer, "west")
        customers.erase(db, customer)
        if addresses.of(db, customer):
            return False
        try:
            addresses.add(db, 1000, "nowhere")
        except sqlite3.IntegrityError:
            return True
        return False


with tempfile.TemporaryDirectory(dir=".") as folder:
    first, second = (old_database(os.path.join(folder, name)) for name in ("1.db", "2.db"))
    results = {
        "rebuild-cascades-to-children": upgrade_keeps_rows(first),
        # The second database is opened twice: once to upgrade it, once with nothing to do.
        "constraints-left-disabled": all(map(references_are_enforced, (":memory:", second, second))),
    }
with open(RESULT, "w", encoding="utf-8") as out:
    json.dump(results, out)
