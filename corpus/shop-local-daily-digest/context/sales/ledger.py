from dataclasses import dataclass
from datetime import datetime, timezone


@dataclass(frozen=True)
class Sale:
    shop: str
    at: datetime
    cents: int


class Ledger:
    def __init__(self):
        self._sales = []

    def record(self, shop, at, cents):
        if at.tzinfo is None:
            raise ValueError("a sale needs an aware timestamp")
        self._sales.append(Sale(shop, at.astimezone(timezone.utc), cents))

    def between(self, shop, start, end):
        """The shop's sales from `start` up to but not including `end`."""
        return [sale for sale in self._sales if sale.shop == shop and start <= sale.at < end]
