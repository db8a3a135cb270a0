import sqlite3
import unittest

from crm import addresses, customers
from crm.db import connect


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
