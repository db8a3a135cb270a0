from dataclasses import dataclass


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

    def put(self, product):
        if product.category not in self._categories:
            raise ValueError(f"unknown category {product.category}")
        self._products[product.sku] = product

    def set_discount(self, category, percent):
        if category not in self._categories or not 0 <= percent <= 100:
            raise ValueError(f"cannot take {percent}% off {category}")
        self._discounts[category] = percent

    def price(self, sku):
        product = self._products[sku]
        lineage = self._categories.lineage(product.category)
        percent = max(self._discounts.get(name, 0) for name in lineage)
        return product.cents * (100 - percent) // 100
