import unittest

from billing.client import Client
from billing.errors import Declined, Unavailable


class ClientTest(unittest.TestCase):
    def client(self, *replies):
        self.replies = list(replies)
        self.waits = []
        return Client(self.transport, "test-token", self.waits.append)

    def transport(self, path, headers, body):
        reply = self.replies.pop(0)
        if isinstance(reply, Exception):
            raise reply
        return reply

    def test_a_charge_returns_its_id(self):
        self.assertEqual(self.client((200, {"id": "ch_1"})).charge("c1", 500), "ch_1")

    def test_a_decline_is_final(self):
        with self.assertRaises(Declined):
            self.client((402, {"reason": "expired"})).charge("c1", 500)
        self.assertEqual(self.waits, [])

    def test_passing_trouble_is_ridden_out(self):
        client = self.client((503, {}), TimeoutError(), (200, {"id": "ch_1"}))
        self.assertEqual(client.charge("c1", 500), "ch_1")
        self.assertEqual(self.waits, [0.2, 0.4])

    def test_the_fourth_failure_is_reported(self):
        with self.assertRaises(Unavailable):
            self.client(*[(503, {})] * 4).charge("c1", 500)
        self.assertEqual(self.replies, [])
        self.assertEqual(self.waits, [0.2, 0.4, 0.8])
