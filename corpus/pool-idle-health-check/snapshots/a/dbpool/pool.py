import threading
import time
from collections import deque
from contextlib import contextmanager


class Exhausted(Exception):
    pass


class Pool:
    def __init__(self, connect, size, wait=5.0, ping_after=30.0, clock=time.monotonic):
        self._connect = connect
        self._wait = wait
        self._ping_after = ping_after
        self._clock = clock
        self._slots = threading.BoundedSemaphore(size)
        self._idle = deque()

    @contextmanager
    def connection(self):
        connection = self._acquire()
        try:
            yield connection
        except BaseException:
            connection.close()
            raise
        else:
            self._idle.append((connection, self._clock()))
        finally:
            self._slots.release()

    def _acquire(self):
        if not self._slots.acquire(timeout=self._wait):
            raise Exhausted(f"no connection came free in {self._wait}s")
        try:
            connection, since = self._idle.pop()
        except IndexError:
            return self._open()
        if self._clock() - since < self._ping_after:
            return connection
        return self._revive(connection)

    def _revive(self, connection):
        if connection.ping():
            return connection
        connection.close()
        return self._connect()

    def _open(self):
        try:
            return self._connect()
        except BaseException:
            self._slots.release()
            raise
