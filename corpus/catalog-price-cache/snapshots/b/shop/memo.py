class Memo:
    """Remembers what a function gave for each key, until told to forget."""

    def __init__(self, compute):
        self._compute = compute
        self._values = {}

    def get(self, key):
        if key not in self._values:
            self._values[key] = self._compute(key)
        return self._values[key]

    def forget(self, key):
        self._values.pop(key, None)
