"""Request handlers. `user` is authenticated; the other arguments come from the request."""

from .access import Role, require


def read(store, user, page_id):
    return require(store, user, page_id).body


def save(store, user, page_id, body):
    page = require(store, user, page_id, Role.EDITOR)
    store.write(page, body)
