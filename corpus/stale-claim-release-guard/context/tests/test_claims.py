import unittest

from jobs import admin, worker
from jobs.claims import ClaimTable


class ClaimsTest(unittest.TestCase):
    def setUp(self):
        self.table = ClaimTable(lambda: 0)
        self.table.offer("resize")

    def test_a_finished_job_leaves_the_table(self):
        self.assertTrue(worker.run(self.table, "resize", "w1", [lambda: None]))
        self.assertIsNone(self.table.get("resize"))

    def test_an_operator_can_cancel_a_running_job(self):
        self.table.take("resize", "w1")
        self.assertTrue(admin.cancel(self.table, "resize"))
