import unittest

from jobs.claims import TTL, ClaimTable
from jobs.reaper import sweep


class ReaperTest(unittest.TestCase):
    def setUp(self):
        self.now = 0
        self.table = ClaimTable(lambda: self.now)
        self.table.offer("resize")

    def test_lapsed_jobs_are_saved_and_freed(self):
        self.table.take("resize", "w1")
        self.table.offer("index")
        self.now = TTL
        self.table.offer("mail")
        saved = []
        self.assertEqual(sweep(self.table, saved.append), ["resize", "index"])
        self.assertEqual(saved, ["resize", "index"])

    def test_a_job_that_changed_hands_is_kept(self):
        first = self.table.take("resize", "w1")
        self.now = TTL

        def hand_over(job):
            self.table.release(job, first)
            self.table.offer(job)
            self.table.take(job, "w2")

        self.assertEqual(sweep(self.table, hand_over), [])
