import unittest

from stock.db import connect
from stock.views import list_items

ITEMS = [
    (1, "washer", "active", 5),
    (1, "bolt", "active", 40),
    (1, "100% wool", "retired", 9),
    (2, "bolt cutter", "retired", 1),
]


class ListItemsTest(unittest.TestCase):
    def setUp(self):
        self.db = connect(":memory:")
        self.addCleanup(self.db.close)
        self.db.executemany("INSERT INTO items VALUES (NULL, ?, ?, ?, ?, 100)", ITEMS)

    def names(self, **query):
        status, rows = list_items(self.db, {"tenant": 1}, query)
        self.assertEqual(status, 200)
        return [name for name, _ in rows]

    def test_items_are_listed_by_name(self):
        self.assertEqual(self.names(), ["100% wool", "bolt", "washer"])
