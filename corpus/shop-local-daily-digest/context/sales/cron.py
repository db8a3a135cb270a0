from datetime import datetime, timezone

from .digest import send_due


def every_quarter_hour(app):
    send_due(app.ledger, app.shops, app.sent, app.mail, datetime.now(timezone.utc))
