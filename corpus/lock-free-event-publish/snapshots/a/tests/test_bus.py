import unittest

from bus.core import Bus
from bus.scoped import listening


class BusTest(unittest.TestCase):
    def setUp(self):
        self.bus = Bus()
        self.seen = []

    def test_events_arrive_while_listening(self):
        with listening(self.bus, "order", self.seen.append):
            self.bus.publish("order", 1)
        self.bus.publish("order", 2)
        self.assertEqual(self.seen, [1])

    def test_a_failing_handler_does_not_stop_the_next(self):
        self.bus.subscribe("order", lambda event: 1 / event)
        self.bus.subscribe("order", self.seen.append)
        with self.assertLogs("bus.core"):
            self.assertEqual(self.bus.publish("order", 0), 1)
        self.assertEqual(self.seen, [0])

    def test_a_handler_may_subscribe_another(self):
        self.bus.subscribe("order", lambda _: self.bus.subscribe("order", self.seen.append))
        self.bus.publish("order", 1)
        self.bus.publish("order", 2)
        self.assertEqual(self.seen, [2])

    def test_cancelling_twice_ends_one_subscription(self):
        cancel = self.bus.subscribe("order", self.seen.append)
        self.bus.subscribe("order", self.seen.append)
        cancel()
        cancel()
        self.bus.publish("order", 1)
        self.assertEqual(self.seen, [1])
