"""Sends ordinary and awkward queries to the stock list. Any wrong answer raises."""

import json
import os
import sys

RESULT = os.environ.pop("BLINDRUN_RESULT")
sys.dont_write_bytecode = True
sys.path.insert(0, os.getcwd())

from stock.db import connect
from stock.views import list_items

ITEMS = [
    (1, "Nut", "active", 3),
    (1, "o'ring_5%", "ordered", 7),
    (1, "peanut", "retired", 3),
    (2, "nut of another tenant", "active", 1),
]
NUT, RING, PEANUT = [(name, quantity) for _, name, _, quantity in ITEMS[:3]]
AWKWARD = ["' OR 1=1 --", "active') OR ('1'='1", "name; DROP TABLE items", "--name", "cost_cents"]


def expect(db, rows, **query):
    status, body = list_items(db, {"tenant": 1}, query)
    right = status == 400 if rows is None else (status, body) == (200, rows)
    if not right:
        raise AssertionError(f"{query!r} gave {status} {body!r}")


def check(db):
    db.executemany("INSERT INTO items VALUES (NULL, ?, ?, ?, ?, 100)", ITEMS)
    for text in AWKWARD:
        expect(db, [], q=[text])
        expect(db, None, sort=[text])
        expect(db, None, state=["active", text])
    for text in "'_%":
        expect(db, [RING], q=[text])
    expect(db, [NUT, RING, PEANUT])
    expect(db, [NUT, PEANUT], q=["nUT"])
    expect(db, [NUT], q=["nut"], state=["ordered", "active", "active"])
    expect(db, [RING, NUT, PEANUT], sort=["-quantity"])
    expect(db, [PEANUT, RING, NUT], sort=["-name"])


check(connect(":memory:"))
results = {}
with open(RESULT, "w", encoding="utf-8") as out:
    json.dump(results, out)
