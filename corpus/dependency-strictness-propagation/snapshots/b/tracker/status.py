def is_integrated(ticket, trunk, *, strict=False):
    """Whether nothing more is awaited from this ticket.

    With `strict`, a closed ticket counts only if its commit is on trunk.
    """
    if ticket.closed and not strict:
        return True
    return ticket.commit in trunk
