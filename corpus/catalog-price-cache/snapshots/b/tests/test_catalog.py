import unittest
from unittest import mock

from shop.catalog import Catalog, Product
from shop.tree import Categories


class CatalogTest(unittest.TestCase):
    def setUp(self):
        self.categories = Categories()
        self.categories.add("outdoor")
        self.categories.add("camping", "outdoor")
        self.categories.add("tents", "camping")
        self.categories.add("books")
        self.catalog = Catalog(self.categories)
        self.catalog.put(Product("dome", "tents", 10000))

    def test_the_best_discount_applies(self):
        self.catalog.set_discount("outdoor", 20)
        self.catalog.set_discount("tents", 5)
        self.assertEqual(self.catalog.price("dome"), 8000)

    def test_edits_show_at_once(self):
        self.assertEqual(self.catalog.price("dome"), 10000)
        self.catalog.put(Product("dome", "tents", 9000))
        self.assertEqual(self.catalog.price("dome"), 9000)
        self.catalog.set_discount("tents", 10)
        self.assertEqual(self.catalog.price("dome"), 8100)

    def test_a_sale_elsewhere_causes_no_new_work(self):
        self.catalog.price("dome")
        self.catalog.set_discount("books", 50)
        with mock.patch.object(self.categories, "lineage") as lineage:
            self.assertEqual(self.catalog.price("dome"), 10000)
        lineage.assert_not_called()
