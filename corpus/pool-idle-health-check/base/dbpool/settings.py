from .pool import Pool


def pool_from(settings, connect):
    return Pool(connect, size=int(settings.get("pool_size", 4)))
