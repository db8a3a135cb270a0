"""Lets a worker take a lapsed offer at every point of a sweep where the table is unlocked."""

import json
import os
import sys

RESULT = os.environ.pop("BLINDRUN_RESULT")
sys.dont_write_bytecode = True
sys.path.insert(0, os.getcwd())

from jobs import admin
from jobs.claims import TTL, ClaimTable
from jobs.reaper import sweep


class Interleaved:
    """Stands in for the table, and yields to another worker after each call."""

    def __init__(self, table, pause):
        self._table, self._pause = table, pause

    def __getattr__(self, name):
        member = getattr(self._table, name)
        if not callable(member):
            return member

        def call(*args, **kwargs):
            value = member(*args, **kwargs)
            self._pause()
            return value

        return call


def race(turn):
    """Whether the sweep was right with a take at this pause, and how many pauses it had."""
    now, pauses, owner = 0, 0, None
    table = ClaimTable(lambda: now)
    table.offer("dead")
    table.take("dead", "crashed")
    table.offer("late")
    now = TTL + 1

    def pause(*_):
        nonlocal pauses, owner
        pauses += 1
        if pauses == turn:
            owner = table.take("late", "worker")

    freed = sorted(sweep(Interleaved(table, pause), pause))
    if owner is None:
        return freed == ["dead", "late"] and table.get("late") is None, pauses
    return freed == ["dead"] and table.renew("late", owner) and admin.cancel(table, "late"), pauses


def new_owners_survive():
    undisturbed, pauses = race(0)
    return undisturbed and all(race(turn)[0] for turn in range(1, pauses + 1))


results = {"unowned-scan-skips-comparison": new_owners_survive()}
with open(RESULT, "w", encoding="utf-8") as out:
    json.dump(results, out)
