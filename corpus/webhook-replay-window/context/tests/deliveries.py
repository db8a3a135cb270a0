from dataclasses import dataclass

from hooks.signing import sign

SECRET = b"test-secret"
NOW = 1_700_000_000


@dataclass(frozen=True)
class Delivery:
    body: bytes
    sent_at: int
    signature: str

    @property
    def headers(self):
        return {"Signature": f"t={self.sent_at},v1={self.signature}"}


def delivery(body=b'{"shipped": 41}', sent_at=NOW, secret=SECRET):
    return Delivery(body, sent_at, sign(secret, sent_at, body))
