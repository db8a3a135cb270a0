from dataclasses import dataclass
from datetime import date

from .days import bounds, last_full_day


@dataclass(frozen=True)
class Digest:
    day: date
    count: int
    cents: int


def build(ledger, shop, day):
    start, end = bounds(day, shop.zone)
    sales = ledger.between(shop.name, start, end)
    return Digest(day, len(sales), sum(sale.cents for sale in sales))


def send_due(ledger, shops, sent, mail, now):
    """Mail each shop its latest digest, unless `sent` already has it."""
    for shop in shops:
        day = last_full_day(now)
        if (shop.name, day) not in sent:
            mail(shop.email, build(ledger, shop, day))
            sent.add((shop.name, day))
