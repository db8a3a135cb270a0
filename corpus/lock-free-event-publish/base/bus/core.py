import logging
import threading

log = logging.getLogger(__name__)


class Bus:
    """Handlers run on the publisher's thread, and must be thread-safe."""

    def __init__(self):
        self._lock = threading.Lock()
        self._handlers = {}

    def subscribe(self, topic, handler):
        """Returns a function that ends the subscription.

        A publish that has already begun may still call the handler after that.
        """
        entry = (object(), handler)
        with self._lock:
            self._handlers.setdefault(topic, []).append(entry)

        def cancel():
            with self._lock:
                if entry in self._handlers[topic]:
                    self._handlers[topic].remove(entry)

        return cancel

    def publish(self, topic, event):
        """Returns how many handlers failed. One failure does not stop the others."""
        with self._lock:
            entries = list(self._handlers.get(topic, ()))
        failures = 0
        for _, handler in entries:
            try:
                handler(event)
            except Exception:
                log.exception("a handler of %s failed", topic)
                failures += 1
        return failures
