from .backlog import ready
from .status import is_integrated


class CannotStart(Exception):
    pass


def start_next(board, worker):
    """Give the worker the oldest available ticket, if there is one."""
    for ticket in ready(board):
        ticket.assignee = worker
        return ticket
    return None


def start(board, ticket_id, worker):
    """Give the worker the ticket that they asked for."""
    ticket = board.tickets[ticket_id]
    if ticket.closed or ticket.assignee is not None:
        raise CannotStart(f"{ticket.id} is not available")
    for other in board.prerequisites(ticket):
        if not is_integrated(other, board.trunk, strict=True):
            raise CannotStart(f"{ticket.id} is waiting for {other.id}")
    ticket.assignee = worker
    return ticket
