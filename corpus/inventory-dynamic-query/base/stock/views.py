from .items import search


def list_items(db, session, query):
    """`query` is the parsed query string: each name maps to a non-empty list of strings."""
    return 200, search(db, session["tenant"])
