import unittest
from datetime import date, datetime, timedelta, timezone

from sales.digest import Digest, send_due
from sales.ledger import Ledger
from sales.shops import Shop


def utc(day, hour):
    return datetime(2024, 6, day, hour, tzinfo=timezone.utc)


class DigestTest(unittest.TestCase):
    def mailed(self, shop, *runs):
        ledger, sent, outbox = Ledger(), set(), []
        for at, cents in [(utc(10, 2), 100), (utc(10, 18), 20), (utc(11, 3), 3)]:
            ledger.record(shop.name, at, cents)
        for now in runs:
            send_due(ledger, [shop], sent, lambda _, digest: outbox.append(digest), now)
        return outbox

    def test_a_digest_goes_out_once(self):
        shop = Shop("books", "books@example.com")
        self.assertEqual(
            self.mailed(shop, utc(11, 12), utc(11, 13)), [Digest(date(2024, 6, 10), 2, 120)]
        )

    def test_a_western_shop_gets_its_evening_sales(self):
        shop = Shop("books", "books@example.com", timezone(timedelta(hours=-7)))
        self.assertEqual(self.mailed(shop, utc(11, 12)), [Digest(date(2024, 6, 10), 2, 23)])

    def test_an_eastern_shop_closes_its_day_sooner(self):
        shop = Shop("books", "books@example.com", timezone(timedelta(hours=9)))
        self.assertEqual(self.mailed(shop, utc(11, 12)), [Digest(date(2024, 6, 10), 1, 100)])
