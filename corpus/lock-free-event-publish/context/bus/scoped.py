from contextlib import contextmanager


@contextmanager
def listening(bus, topic, handler):
    cancel = bus.subscribe(topic, handler)
    try:
        yield
    finally:
        cancel()
