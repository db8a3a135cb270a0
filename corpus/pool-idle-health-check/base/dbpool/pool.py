import threading
from collections import deque
from contextlib import contextmanager


class Exhausted(Exception):
    pass


class Pool:
    def __init__(self, connect, size, wait=5.0):
        self._connect = connect
        self._wait = wait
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
            self._idle.append(connection)
        finally:
            self._slots.release()

    def _acquire(self):
        if not self._slots.acquire(timeout=self._wait):
            raise Exhausted(f"no connection came free in {self._wait}s")
        try:
            return self._idle.pop()
        except IndexError:
            return self._open()

    def _open(self):
        try:
            return self._connect()
        except BaseException:
            self._slots.release()
            raise
