from .status import is_integrated


def ready(board):
    """The tickets that a worker could begin now, oldest first."""
    return [
        ticket
        for ticket in board.tickets.values()
        if not ticket.closed
        and ticket.assignee is None
        and all(is_integrated(other, board.trunk) for other in board.prerequisites(ticket))
    ]
