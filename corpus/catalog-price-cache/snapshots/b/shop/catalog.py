from dataclasses import dataclass

from .memo import Memo


@dataclass(frozen=True)
class Product:
    sku: str
    category: str
    cents: int


class Catalog:
    def __init__(self, categories):
        self._categories = categories
        self._products = {}
        self._discounts = {}
        self._prices = Memo(self._work_out)

    def put(self, product):
        if product.category not in self._categories:
            raise ValueError(f"unknown category {product.category}")
        self._products[product.sku] = product
        self._prices.forget(product.sku)

    def set_discount(self, category, percent):
        if category not in self._categories or not 0 <= percent <= 100:
            raise ValueError(f"cannot take {percent}% off {category}")
        self._discounts[category] = percent
        self._reprice(category)

    def price(self, sku):
        return self._prices.get(sku)

    def _reprice(self, category):
        affected = {category, *self._categories.children(category)}
        for product in self._products.values():
            if product.category in affected:
                self._prices.forget(product.sku)

    def _work_out(self, sku):
        product = self._products[sku]
        lineage = self._categories.lineage(product.category)
        percent = max(self._discounts.get(name, 0) for name in lineage)
        return product.cents * (100 - percent) // 100
