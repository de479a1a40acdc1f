"""Calendar days, weeks and months in a time zone."""

from datetime import UTC, date, datetime, time, timedelta
from typing import NamedTuple
from zoneinfo import ZoneInfo


class Period(NamedTuple):
    """From `start` up to but not including `end`, both in UTC."""

    start: datetime
    end: datetime


def period_at(moment: datetime, unit: str, timezone: str) -> Period:
    """The local day, week (from Monday) or month that holds a moment."""
    zone = ZoneInfo(timezone)
    first = moment.astimezone(zone).date()
    if unit == "month":
        first = first.replace(day=1)
        following = (first + timedelta(days=31)).replace(day=1)
    elif unit == "week":
        first -= timedelta(days=first.weekday())
        following = first + timedelta(days=7)
    else:
        following = first + timedelta(days=1)
    return Period(_midnight(first, zone), _midnight(following, zone))


def _midnight(day: date, zone: ZoneInfo) -> datetime:
    # Where clocks skip or repeat midnight, the default fold gives the day's first instant.
    return datetime.combine(day, time(), zone).astimezone(UTC)


def projected(spent: int, period: Period, now: datetime) -> int:
    """What the whole period costs if the rest goes at the average rate so far."""
    elapsed = max(now - period.start, timedelta(minutes=1))
    return round(spent * ((period.end - period.start) / elapsed))


def runs_out_at(spent: int, limit: int, period: Period, now: datetime) -> datetime | None:
    """When that rate reaches the limit; None if the period ends first or the limit is already reached."""
    if spent >= limit or projected(spent, period, now) <= limit:
        return None
    return period.start + (now - period.start) * (limit / spent)
