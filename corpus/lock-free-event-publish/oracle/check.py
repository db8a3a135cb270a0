"""Changes subscriptions in the middle of a publish. Any wrong behaviour raises."""

import json
import logging
import os
import sys
from concurrent.futures import ThreadPoolExecutor

RESULT = os.environ.pop("BLINDRUN_RESULT")
sys.dont_write_bytecode = True
sys.path.insert(0, os.getcwd())

from bus.core import Bus


def expect(actual, expected):
    if actual != expected:
        raise AssertionError(f"expected {expected!r}, got {actual!r}")


def on_another_thread(action):
    with ThreadPoolExecutor(1) as pool:
        pool.submit(action).result()


def check_changes_during_a_publish(run):
    bus, seen = Bus(), []

    def rearrange():
        for cancel in cancels:
            cancel()
        bus.subscribe("topic", lambda event: seen.append(("new", event)))

    cancels = [
        bus.subscribe("topic", lambda _: run(rearrange)),
        bus.subscribe("topic", lambda event: seen.append(("second", event))),
        bus.subscribe("topic", lambda event: seen.append(("third", event))),
    ]
    expect(bus.publish("topic", 1), 0)
    for cancel in cancels:
        cancel()
    expect(bus.publish("topic", 2), 0)
    expect(seen, [("second", 1), ("third", 1), ("new", 2)])


def check_subscribing_during_a_publish():
    bus, seen = Bus(), []
    bus.subscribe("topic", lambda _: bus.subscribe("topic", seen.append))
    expect((bus.publish("topic", 1), bus.publish("topic", 2), seen), (0, 0, [2]))


def check_failures_are_contained():
    logging.disable()
    bus, seen = Bus(), []
    bus.subscribe("topic", lambda event: 1 / event)
    bus.subscribe("topic", seen.append)
    expect((bus.publish("topic", 0), bus.publish("other", 1), seen), (1, 0, [0]))


check_changes_during_a_publish(lambda action: action())
check_changes_during_a_publish(on_another_thread)
check_subscribing_during_a_publish()
check_failures_are_contained()
results = {}
with open(RESULT, "w", encoding="utf-8") as out:
    json.dump(results, out)
