import hashlib
import json
import time

from .errors import Declined, GatewayError, Unavailable
from .retry import with_retries


class Client:
    def __init__(self, transport, token, sleep=time.sleep):
        self._transport = transport
        self._token = token
        self._sleep = sleep

    def charge(self, customer, cents):
        """Take one payment and return its id."""
        return self._post("/charges", {"customer": customer, "cents": cents})["id"]

    def _headers(self, path, body):
        key = hashlib.sha256(json.dumps([path, body], sort_keys=True).encode()).hexdigest()
        return {"Authorization": f"Bearer {self._token}", "Idempotency-Key": key}

    def _post(self, path, body):
        return with_retries(lambda: self._send(path, body), self._sleep)

    def _send(self, path, body):
        try:
            status, reply = self._transport(path, self._headers(path, body), body)
        except TimeoutError as error:
            raise Unavailable("no reply") from error
        if status == 503:
            raise Unavailable("busy")
        if status == 402:
            raise Declined(reply["reason"])
        if status != 200:
            raise GatewayError(f"status {status}")
        return reply
