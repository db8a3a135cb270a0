from dataclasses import dataclass


@dataclass
class Page:
    id: int
    members: dict
    body: str = ""


@dataclass(frozen=True)
class Revision:
    id: int
    page_id: int
    author: str
    body: str


class Store:
    def __init__(self):
        self.pages = {}
        self.revisions = {}

    def create(self, members):
        page = Page(len(self.pages) + 1, dict(members))
        self.pages[page.id] = page
        return page.id

    def write(self, page, author, body):
        revision = Revision(len(self.revisions) + 1, page.id, author, body)
        self.revisions[revision.id] = revision
        page.body = body

    def revisions_of(self, page):
        return [revision for revision in self.revisions.values() if revision.page_id == page.id]
