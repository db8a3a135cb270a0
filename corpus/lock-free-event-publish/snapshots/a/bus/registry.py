import threading


class Registry:
    def __init__(self):
        self._lock = threading.Lock()
        self._topics = {}

    def handlers(self, topic):
        return self._topics.get(topic, {}).values()

    def add(self, topic, handler):
        token = object()
        with self._lock:
            self._topics[topic] = {**self._topics.get(topic, {}), token: handler}
        return token

    def remove(self, topic, token):
        with self._lock:
            current = self._topics.get(topic, {})
            rest = {key: handler for key, handler in current.items() if key is not token}
            if rest:
                self._topics[topic] = rest
            else:
                self._topics.pop(topic, None)
