import unittest

from tracker.backlog import ready
from tracker.dispatch import CannotStart, start, start_next
from tracker.model import Board, Ticket
from tracker.progress import remaining


def board_with(**schema):
    board = Board(trunk={"9f2c"})
    board.add(Ticket("schema", assignee="w0", **schema))
    board.add(Ticket("api", needs=("schema",)))
    return board


class TrackerTest(unittest.TestCase):
    def test_landed_prerequisite_frees_the_ticket(self):
        board = board_with(closed=True, commit="9f2c")
        self.assertEqual(start_next(board, "w1").id, "api")

    def test_open_prerequisite_holds_the_ticket(self):
        board = board_with()
        self.assertEqual(ready(board), [])
        with self.assertRaises(CannotStart):
            start(board, "api", "w1")

    def test_closed_tickets_leave_the_chart(self):
        self.assertEqual(remaining(board_with(closed=True)), 1)

    def test_abandoned_prerequisite_holds_the_ticket(self):
        board = board_with(closed=True)
        self.assertEqual(ready(board), [])
        self.assertIsNone(start_next(board, "w1"))

    def test_prerequisite_on_a_side_branch_holds_the_ticket(self):
        self.assertEqual(ready(board_with(closed=True, commit="41aa")), [])
