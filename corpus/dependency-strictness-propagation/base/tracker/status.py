def is_integrated(ticket, trunk):
    """Whether nothing more is awaited from this ticket."""
    if ticket.closed:
        return True
    return ticket.commit in trunk
