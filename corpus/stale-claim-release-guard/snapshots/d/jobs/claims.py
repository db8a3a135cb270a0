import itertools
import threading
from dataclasses import dataclass, replace
from typing import Optional

TTL = 60


@dataclass(frozen=True)
class Claim:
    job: str
    owner: Optional[str]
    expires_at: float


class ClaimTable:
    """The jobs in flight. Shared by every thread."""

    def __init__(self, clock):
        self._clock = clock
        self._claims = {}
        self._serial = itertools.count(1)
        self._lock = threading.Lock()

    def get(self, job):
        with self._lock:
            return self._claims.get(job)

    def offer(self, job):
        with self._lock:
            self._claims.setdefault(job, Claim(job, None, self._clock() + TTL))

    def take(self, job, worker):
        """Own an offered job. Returns a unique owner token, or None."""
        with self._lock:
            claim = self._claims.get(job)
            if claim is None or claim.owner is not None:
                return None
            owner = f"{worker}#{next(self._serial)}"
            self._claims[job] = Claim(job, owner, self._clock() + TTL)
            return owner

    def renew(self, job, owner):
        with self._lock:
            claim, now = self._claims.get(job), self._clock()
            if claim is None or claim.owner != owner or claim.expires_at <= now:
                return False
            self._claims[job] = replace(claim, expires_at=now + TTL)
            return True

    def expired(self):
        with self._lock:
            now = self._clock()
            return [claim for claim in self._claims.values() if claim.expires_at <= now]

    def discard(self, claim):
        with self._lock:
            if self._claims.get(claim.job) != claim:
                return False
            del self._claims[claim.job]
            return True

    def release(self, job, owner=None):
        with self._lock:
            claim = self._claims.get(job)
            if claim is None or (owner is not None and claim.owner != owner):
                return False
            del self._claims[job]
            return True
