"""Takes a full pool through an outage, then measures how many connections it lends."""

import json
import os
import sys
from contextlib import ExitStack, suppress

RESULT = os.environ.pop("BLINDRUN_RESULT")
sys.dont_write_bytecode = True
sys.path.insert(0, os.getcwd())

from dbpool.pool import Exhausted, Pool

SIZE = 3


class Server:
    def __init__(self):
        self.up = True
        self.boots = 0

    def connect(self):
        if not self.up:
            raise ConnectionError
        return Connection(self)


class Connection:
    def __init__(self, server):
        self.server, self.boot = server, server.boots

    def ping(self):
        return self.server.up and self.boot == self.server.boots

    def close(self):
        self.boot = None


def lends_exactly_its_size(pool):
    lent = []
    with ExitStack() as stack, suppress(Exhausted):
        for _ in range(SIZE + 1):
            lent.append(stack.enter_context(pool.connection()))
    return len(lent) == SIZE and all(connection.ping() for connection in lent)


def recovers(failed_requests):
    server, now = Server(), 0
    pool = Pool(server.connect, size=SIZE, wait=0, clock=lambda: now)
    before = lends_exactly_its_size(pool)
    server.up, now = False, 600
    for _ in range(failed_requests):
        with suppress(ConnectionError, Exhausted), pool.connection():
            pass
    server.up, server.boots, now = True, 1, 1200
    return before and lends_exactly_its_size(pool)


results = {"permit-lost-on-reconnect": all(recovers(failed) for failed in range(SIZE + 2))}
with open(RESULT, "w", encoding="utf-8") as out:
    json.dump(results, out)
