"""Request handlers. `user` is authenticated; the other arguments come from the request."""

from .access import NotFound, Role, require


def read(store, user, page_id):
    return require(store, user, page_id).body


def save(store, user, page_id, body):
    page = require(store, user, page_id, Role.EDITOR)
    store.write(page, user, body)


def history(store, user, page_id):
    page = require(store, user, page_id)
    return [{"id": each.id, "author": each.author} for each in store.revisions_of(page)]


def read_revision(store, user, page_id, revision_id):
    _, revision = _locate(store, user, page_id, revision_id)
    return revision.body


def restore(store, user, page_id, revision_id):
    page, revision = _locate(store, user, page_id, revision_id, Role.EDITOR)
    store.write(page, user, revision.body)


def _locate(store, user, page_id, revision_id, role=Role.READER):
    page = require(store, user, page_id, role)
    revision = store.revisions.get(revision_id)
    if revision is None or revision.page_id != page.id:
        raise NotFound(revision_id)
    return page, revision
