"""Compares cached prices with directly computed ones after every series of three discounts."""

import json
import os
import sys
from itertools import accumulate, product

RESULT = os.environ.pop("BLINDRUN_RESULT")
sys.dont_write_bytecode = True
sys.path.insert(0, os.getcwd())

from shop.catalog import Catalog, Product
from shop.tree import Categories

CHAIN = ["top", "upper", "lower", "bottom"]


def prices_track(edits):
    categories = Categories()
    catalog = Catalog(categories)
    for parent, name in zip([None, *CHAIN], CHAIN):
        categories.add(name, parent)
        catalog.put(Product(name, name, 100))
        catalog.price(name)
    discounts = dict.fromkeys(CHAIN, 0)
    for name, percent in edits:
        catalog.set_discount(name, percent)
        discounts[name] = percent
        expected = [100 - best for best in accumulate(discounts.values(), max)]
        if [catalog.price(sku) for sku in CHAIN] != expected:
            return False
    return True


series = product(product(CHAIN, (0, 10, 40)), repeat=3)
results = {"descendants-keep-old-price": all(map(prices_track, series))}
with open(RESULT, "w", encoding="utf-8") as out:
    json.dump(results, out)
