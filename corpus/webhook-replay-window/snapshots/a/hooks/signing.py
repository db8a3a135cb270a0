import hashlib
import hmac
import re

HEADER = re.compile(r"t=([0-9]{1,12}),v1=([0-9a-f]{64})")
MAX_AGE = 300
MAX_SKEW = 30


class Rejected(Exception):
    pass


def sign(secret, sent_at, body):
    return hmac.new(secret, b"%d." % sent_at + body, hashlib.sha256).hexdigest()


def verify(secret, header, body, now):
    match = HEADER.fullmatch(header)
    if match is None:
        raise Rejected("malformed header")
    sent_at = int(match[1])
    if not hmac.compare_digest(match[2], sign(secret, sent_at, body)):
        raise Rejected("wrong signature")
    if now - sent_at > MAX_AGE:
        raise Rejected("too old")
    if sent_at - now > MAX_SKEW:
        raise Rejected("from the future")
