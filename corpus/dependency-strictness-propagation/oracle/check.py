"""Tries both ways of beginning a ticket against each state of its prerequisite."""

import json
import os
import sys

RESULT = os.environ.pop("BLINDRUN_RESULT")
sys.dont_write_bytecode = True
sys.path.insert(0, os.getcwd())

from tracker.dispatch import CannotStart, start, start_next
from tracker.model import Board, Ticket
from tracker.progress import remaining


def board_with(closed, commit):
    board = Board(trunk={"landed"})
    board.add(Ticket("first", closed=True, commit="landed"))
    board.add(Ticket("second", closed=closed, commit=commit, assignee="someone"))
    board.add(Ticket("third", needs=("first", "second")))
    return board


def begins(closed, commit, by_id):
    board = board_with(closed, commit)
    try:
        if by_id:
            start(board, "third", "worker")
        else:
            start_next(board, "worker")
    except CannotStart:
        pass
    return board.tickets["third"].assignee == "worker"


def only_landed_work_unblocks():
    return remaining(board_with(True, None)) == 1 and all(
        begins(closed, commit, by_id) == (commit == "landed")
        for closed in (True, False)
        for commit in (None, "elsewhere", "landed")
        for by_id in (True, False)
    )


results = {"permissive-sibling-caller": only_landed_work_unblocks()}
with open(RESULT, "w", encoding="utf-8") as out:
    json.dump(results, out)
