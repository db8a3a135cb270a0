import logging

from .registry import Registry

log = logging.getLogger(__name__)


class Bus:
    """Handlers run on the publisher's thread, and must be thread-safe."""

    def __init__(self):
        self._registry = Registry()

    def subscribe(self, topic, handler):
        """Returns a function that ends the subscription.

        A publish that has already begun may still call the handler after that.
        """
        token = self._registry.add(topic, handler)
        return lambda: self._registry.remove(topic, token)

    def publish(self, topic, event):
        """Returns how many handlers failed. One failure does not stop the others."""
        failures = 0
        for handler in self._registry.handlers(topic):
            try:
                handler(event)
            except Exception:
                log.exception("a handler of %s failed", topic)
                failures += 1
        return failures
