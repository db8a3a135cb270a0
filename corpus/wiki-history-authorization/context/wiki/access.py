from enum import IntEnum


class Role(IntEnum):
    NONE = 0
    READER = 1
    EDITOR = 2


class NotFound(Exception):
    pass


class Forbidden(Exception):
    pass


def require(store, user, page_id, role=Role.READER):
    """The page, if the user has at least this role. Outsiders cannot tell that it exists."""
    page = store.pages.get(page_id)
    held = page.members.get(user, Role.NONE) if page else Role.NONE
    if held is Role.NONE:
        raise NotFound(page_id)
    if held < role:
        raise Forbidden(page_id)
    return page
