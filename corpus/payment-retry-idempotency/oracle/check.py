"""Pays for orders against a gateway that behaves as docs/gateway.md says."""

import json
import os
import sys
from types import SimpleNamespace

RESULT = os.environ.pop("BLINDRUN_RESULT")
sys.dont_write_bytecode = True
sys.path.insert(0, os.getcwd())

from billing.checkout import pay
from billing.client import Client


class Gateway:
    def __init__(self, lost_replies):
        self.lost_replies = lost_replies
        self.replies = {}
        self.taken = 0

    def __call__(self, path, headers, body):
        key = headers["Idempotency-Key"]
        if key not in self.replies:
            self.taken += body["cents"]
            self.replies[key] = (200, {"id": f"ch_{len(self.replies)}"})
        if self.lost_replies:
            self.lost_replies -= 1
            raise TimeoutError
        return self.replies[key]


def pays_exactly(orders, lost_replies):
    gateway = Gateway(lost_replies)
    client = Client(gateway, "token", lambda _: None)
    for number in range(orders):
        order = SimpleNamespace(id=number, customer="customer", cents=500, state="new")
        pay(client, order)
        if order.state != "paid":
            return False
    return gateway.taken == orders * 500


results = {
    "fresh-key-each-attempt": all(pays_exactly(1, lost) for lost in range(4)),
    "equal-purchases-merged": pays_exactly(3, 0),
}
with open(RESULT, "w", encoding="utf-8") as out:
    json.dump(results, out)
