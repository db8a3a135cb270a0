from .status import is_integrated


def remaining(board):
    """How many tickets the burndown chart still shows."""
    return sum(not is_integrated(ticket, board.trunk) for ticket in board.tickets.values())
