from .errors import Unavailable

WAITS = (0.2, 0.4, 0.8)


def with_retries(action, sleep):
    """Call `action` until the gateway answers or the waits run out."""
    for seconds in WAITS:
        try:
            return action()
        except Unavailable:
            sleep(seconds)
    return action()
