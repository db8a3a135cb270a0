import unittest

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
