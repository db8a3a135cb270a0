from datetime import datetime, time, timedelta, timezone

DAY = timedelta(days=1)


def last_full_day(now):
    return now.date() - DAY


def _midnight(day, zone):
    return datetime.combine(day, time.min, zone).astimezone(timezone.utc)


def bounds(day, zone):
    start = _midnight(day, zone)
    return start, start + DAY
