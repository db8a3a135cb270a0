import unittest

from billing.client import Client
from billing.errors import Declined


class ClientTest(unittest.TestCase):
    def client(self, *replies):
        self.replies = list(replies)
        return Client(self.transport, "test-token")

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
