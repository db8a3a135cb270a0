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
