"""Checks digests on the days that clocks change, and around each zone's midnight."""

import json
import os
import sys
from datetime import date, datetime, timedelta, timezone, tzinfo

RESULT = os.environ.pop("BLINDRUN_RESULT")
sys.dont_write_bytecode = True
sys.path.insert(0, os.getcwd())

from sales.digest import build, send_due
from sales.ledger import Ledger
from sales.shops import Shop

HOUR = timedelta(hours=1)


class Eastern2024(tzinfo):
    """New York's rules for one year, so that no zone database is needed."""

    def dst(self, moment):
        wall = moment.replace(tzinfo=None)
        start = datetime(2024, 3, 10, 2 if moment.fold else 3)
        end = datetime(2024, 11, 3, 1 if moment.fold else 2)
        return HOUR if start <= wall < end else timedelta(0)

    def utcoffset(self, moment):
        return -5 * HOUR + self.dst(moment)

    def tzname(self, moment):
        return "Eastern"


def digests_span_whole_days():
    shop, ledger = Shop("shop", "shop@example.com", Eastern2024()), Ledger()
    first = datetime(2024, 3, 1, tzinfo=timezone.utc)
    for hour in range(260 * 24):
        ledger.record(shop.name, first + hour * HOUR, 1)
    hours = {(3, 9): 24, (3, 10): 23, (3, 11): 24, (11, 2): 24, (11, 3): 25, (11, 4): 24}
    return all(build(ledger, shop, date(2024, *day)).count == n for day, n in hours.items())


def mailed_days(zone, now):
    days, shop = [], Shop("shop", "shop@example.com", zone)
    send_due(Ledger(), [shop], set(), lambda _, digest: days.append(digest.day), now)
    return days


def digests_follow_local_midnight():
    for offset in (-8, 0, 5.5, 13):
        zone = timezone(offset * HOUR)
        midnight = datetime(2024, 6, 11, tzinfo=zone).astimezone(timezone.utc)
        if mailed_days(zone, midnight - HOUR / 4) != [date(2024, 6, 9)]:
            return False
        if mailed_days(zone, midnight) != [date(2024, 6, 10)]:
            return False
    return True


results = {
    "fixed-length-window": digests_span_whole_days(),
    "yesterday-taken-from-utc": digests_follow_local_midnight(),
}
with open(RESULT, "w", encoding="utf-8") as out:
    json.dump(results, out)
