import unittest

from dbpool.pool import Exhausted, Pool


class FakeConnection:
    alive = True
    closed = False

    def ping(self):
        return self.alive

    def close(self):
        self.closed = True


class PoolTest(unittest.TestCase):
    def setUp(self):
        self.down = False
        self.pool = Pool(self.connect, size=1, wait=0)

    def connect(self):
        if self.down:
            raise ConnectionError
        return FakeConnection()

    def borrow(self):
        with self.pool.connection() as connection:
            return connection

    def test_connections_are_reused(self):
        self.assertIs(self.borrow(), self.borrow())

    def test_the_size_is_a_limit(self):
        with self.pool.connection(), self.assertRaises(Exhausted):
            self.borrow()

    def test_a_failed_connect_is_reported(self):
        self.down = True
        self.assertRaises(ConnectionError, self.borrow)
        self.down = False
        self.assertTrue(self.borrow().alive)
