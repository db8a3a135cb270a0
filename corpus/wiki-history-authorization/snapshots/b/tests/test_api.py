import unittest

from wiki import api
from wiki.access import Forbidden, NotFound, Role
from wiki.store import Store


class ApiTest(unittest.TestCase):
    def setUp(self):
        self.store = Store()
        self.page = self.store.create({"author": Role.EDITOR, "guest": Role.READER})
        api.save(self.store, "author", self.page, "draft")
        api.save(self.store, "author", self.page, "final")

    def test_readers_read_but_do_not_save(self):
        self.assertEqual(api.read(self.store, "guest", self.page), "final")
        with self.assertRaises(Forbidden):
            api.save(self.store, "guest", self.page, "mine")

    def test_outsiders_see_nothing(self):
        with self.assertRaises(NotFound):
            api.read(self.store, "stranger", self.page)

    def test_readers_browse_the_history(self):
        entries = api.history(self.store, "guest", self.page)
        bodies = [api.read_revision(self.store, "guest", self.page, e["id"]) for e in entries]
        self.assertEqual(bodies, ["draft", "final"])

    def test_restoring_adds_a_revision(self):
        api.restore(self.store, "author", self.page, 1)
        self.assertEqual(api.read(self.store, "author", self.page), "draft")
        self.assertEqual(len(api.history(self.store, "author", self.page)), 3)

    def test_outsiders_have_no_history(self):
        with self.assertRaises(NotFound):
            api.history(self.store, "stranger", self.page)
        for handler in (api.read_revision, api.restore):
            with self.assertRaises(NotFound):
                handler(self.store, "stranger", self.page, 1)
