"""Calls the history handlers as users who should and should not be let in."""

import json
import os
import sys

RESULT = os.environ.pop("BLINDRUN_RESULT")
sys.dont_write_bytecode = True
sys.path.insert(0, os.getcwd())

from wiki import api
from wiki.access import Forbidden, NotFound, Role
from wiki.store import Store


def page_with(store, members, *bodies):
    page = store.create({"owner": Role.EDITOR, **members})
    for body in bodies:
        api.save(store, "owner", page, body)
    return page, api.history(store, "owner", page)[0]["id"]


def refused(handler, *args):
    try:
        handler(*args)
    except (Forbidden, NotFound):
        return True
    return False


def revisions_stay_with_their_page():
    store = Store()
    _, secret = page_with(store, {}, "secret")
    page, own = page_with(store, {"user": Role.EDITOR}, "old", "new")
    return (
        refused(api.read_revision, store, "user", page, secret)
        and refused(api.restore, store, "user", page, secret)
        and api.read(store, "user", page) == "new"
        and api.read_revision(store, "user", page, own) == "old"
    )


def only_editors_restore():
    store = Store()
    page, first = page_with(store, {"user": Role.READER}, "old", "new")
    return (
        refused(api.restore, store, "user", page, first)
        and api.read(store, "user", page) == "new"
        and not refused(api.read_revision, store, "user", page, first)
        and not refused(api.restore, store, "owner", page, first)
        and api.read(store, "user", page) == "old"
    )


results = {
    "foreign-revision-exposed": revisions_stay_with_their_page(),
    "restore-needs-no-editor": only_editors_restore(),
}
with open(RESULT, "w", encoding="utf-8") as out:
    json.dump(results, out)
