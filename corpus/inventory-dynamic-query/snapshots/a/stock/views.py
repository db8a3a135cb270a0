from .filters import BadQuery
from .items import search


def list_items(db, session, query):
    """`query` is the parsed query string: each name maps to a non-empty list of strings."""
    text = query.get("q", [""])[-1]
    sort = query.get("sort", ["name"])[-1]
    try:
        return 200, search(db, session["tenant"], text, query.get("state", []), sort)
    except BadQuery as error:
        return 400, str(error)
