import sqlite3
import unittest

from crm import addresses, customers
from crm.db import connect, migrate
from crm.schema import MIGRATIONS


class CrmTest(unittest.TestCase):
    def setUp(self):
        self.db = connect(":memory:")
        self.addCleanup(self.db.close)

    def test_a_customer_has_addresses(self):
        bakery = customers.add(self.db, "Bakery", "bakery@example.com")
        addresses.add(self.db, bakery, "1 Mill Lane")
        self.assertEqual(addresses.of(self.db, bakery), ["1 Mill Lane"])

    def test_emails_are_unique(self):
        customers.add(self.db, "Bakery", "shop@example.com")
        with self.assertRaises(sqlite3.IntegrityError):
            customers.add(self.db, "Dairy", "shop@example.com")

    def test_either_way_of_contact_will_do(self):
        customers.add(self.db, "Bakery", phone="555-0100")
        customers.add(self.db, "Dairy", phone="555-0101")
        with self.assertRaises(sqlite3.IntegrityError):
            customers.add(self.db, "Forge")
        self.assertEqual(customers.names(self.db), ["Bakery", "Dairy"])

    def test_version_two_is_upgraded(self):
        old = sqlite3.connect(":memory:", isolation_level=None)
        self.addCleanup(old.close)
        for statement in MIGRATIONS[0] + MIGRATIONS[1] + ["PRAGMA user_version = 2"]:
            old.execute(statement)
        old.execute("INSERT INTO customers VALUES (7, 'Bakery', 'bakery@example.com')")
        migrate(old)
        customers.add(old, "Dairy", phone="555-0101")
        self.assertEqual(customers.names(old), ["Bakery", "Dairy"])
