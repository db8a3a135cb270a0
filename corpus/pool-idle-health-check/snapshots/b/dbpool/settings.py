from .pool import Pool


def pool_from(settings, connect):
    return Pool(
        connect,
        size=int(settings.get("pool_size", 4)),
        ping_after=float(settings.get("pool_ping_after_seconds", 30)),
    )
