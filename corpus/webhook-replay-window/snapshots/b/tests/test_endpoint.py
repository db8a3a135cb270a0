import unittest
from dataclasses import replace

from hooks.endpoint import Endpoint

from .deliveries import NOW, SECRET, delivery


class EndpointTest(unittest.TestCase):
    def setUp(self):
        self.queue = []
        self.endpoint = Endpoint(SECRET, self.queue, clock=lambda: NOW)

    def assert_accepted(self, sent):
        self.assertEqual(self.endpoint.post(sent.headers, sent.body), 202)
        self.assertEqual(self.queue.pop(), sent.body)

    def assert_refused(self, sent):
        self.assertEqual(self.endpoint.post(sent.headers, sent.body), 401)
        self.assertEqual(self.queue, [])

    def test_a_genuine_delivery_is_queued(self):
        self.assert_accepted(delivery())

    def test_another_secret_is_refused(self):
        self.assert_refused(delivery(secret=b"guess"))

    def test_an_altered_body_is_refused(self):
        self.assert_refused(replace(delivery(), body=b"{}"))

    def test_a_slow_delivery_is_queued(self):
        self.assert_accepted(delivery(sent_at=NOW - 300))

    def test_old_deliveries_are_refused(self):
        for age in (301, 3600, 86400):
            with self.subTest(age=age):
                self.assert_refused(delivery(sent_at=NOW - age))

    def test_the_senders_clock_may_run_a_little_fast(self):
        self.assert_accepted(delivery(sent_at=NOW + 30))
        self.assert_refused(delivery(sent_at=NOW + 31))
