import time

from . import signing


class Endpoint:
    def __init__(self, secret, queue, clock=time.time):
        self._secret = secret
        self._queue = queue
        self._clock = clock

    def post(self, headers, body):
        """Queue a genuine delivery, and return the HTTP status."""
        try:
            signing.verify(self._secret, headers.get("Signature", ""), body, self._clock())
        except signing.Rejected:
            return 401
        self._queue.append(body)
        return 202
