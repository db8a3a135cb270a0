from dataclasses import dataclass


@dataclass
class Page:
    id: int
    members: dict
    body: str = ""


class Store:
    def __init__(self):
        self.pages = {}

    def create(self, members):
        page = Page(len(self.pages) + 1, dict(members))
        self.pages[page.id] = page
        return page.id

    def write(self, page, body):
        page.body = body
