class GatewayError(Exception):
    pass


class Declined(GatewayError):
    pass


class Unavailable(GatewayError):
    """The outcome is unknown. Such orders go to the reconciliation queue."""
