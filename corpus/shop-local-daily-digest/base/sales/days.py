from datetime import datetime, time, timedelta, timezone

DAY = timedelta(days=1)


def last_full_day(now):
    return now.date() - DAY


def bounds(day):
    start = datetime.combine(day, time.min, timezone.utc)
    return start, start + DAY
