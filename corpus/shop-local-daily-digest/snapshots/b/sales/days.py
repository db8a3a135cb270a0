from datetime import datetime, time, timedelta, timezone

DAY = timedelta(days=1)


def last_full_day(now, zone):
    return now.astimezone(zone).date() - DAY


def _midnight(day, zone):
    return datetime.combine(day, time.min, zone).astimezone(timezone.utc)


def bounds(day, zone):
    return _midnight(day, zone), _midnight(day + DAY, zone)
