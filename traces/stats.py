"""Totals, series and breakdowns of a project's runs and spend."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta
from typing import Any
from zoneinfo import ZoneInfo

from traces import users
from traces.measures import Sums
from traces.rollups.reading import Column, Range
from traces.tally import CALL, NODE, RUN, TOOL, USER

# Sixty years by the day, or a fortnight by the minute.
MAX_SLOTS = 22_000
# The most that a breakdown lists; a series is drawn for fewer.
MAX_GROUPS = 500
MAX_SERIES_GROUPS = 20

_SECONDS = {"minute": 60, "quarter_hour": 900, "hour": 3600}
INTERVALS = (*_SECONDS, "day", "week", "month")

# For each grouping, where its counts and timings come from, and where its spend does.
Source = tuple[int, tuple[Column, ...]]
_SOURCES: dict[str | None, tuple[Source | None, Source | None]] = {
    None: ((RUN, ()), (CALL, ())),
    "agent": ((RUN, ("agent",)), (CALL, ("agent",))),
    "status": ((RUN, ("key",)), None),
    "node": ((NODE, ("key",)), (CALL, ("detail",))),
    "tool": ((TOOL, ("key",)), None),
    "model": ((CALL, ("key",)), None),
    "user": ((USER, ("key",)), None),
}
GROUPINGS = tuple(name for name in _SOURCES if name)


class TooManySlots(ValueError):
    pass


@dataclass
class Figures:
    """`counted` has the runs, visits or calls with their errors and timings; `spent` has the model calls."""

    counted: Sums
    spent: Sums

    @classmethod
    def together(cls, parts: list[Figures]) -> Figures:
        return cls(Sums.together([part.counted for part in parts]), Sums.together([part.spent for part in parts]))


@dataclass
class Scope:
    during: Range
    agent: str | None
    percentiles: bool


def slot_starts(during: Range, interval: str, zone: ZoneInfo) -> list[datetime]:
    """The start of each slot that could hold data."""
    if during.extent is None:
        return []
    first, last = during.extent
    first, last = max(first, during.start or first), min(last, during.end or last)
    starts: list[datetime] = []
    for start in _starts(first.astimezone(zone), interval, zone) if first <= last else ():
        if start > last:
            break
        if len(starts) == MAX_SLOTS:
            raise TooManySlots(f"This range has over {MAX_SLOTS:,} slots. Shorten it, or choose a longer interval.")
        starts.append(start)
    return starts


def _starts(first: datetime, interval: str, zone: ZoneInfo) -> Iterator[datetime]:
    if seconds := _SECONDS.get(interval):
        into = timedelta(seconds=(first.minute * 60 + first.second) % seconds, microseconds=first.microsecond)
        start = first.astimezone(UTC) - into
        while True:
            yield start
            start += timedelta(seconds=seconds)
    day = first.date()
    day = {"day": day, "week": day - timedelta(days=day.weekday()), "month": day.replace(day=1)}[interval]
    while True:
        yield datetime.combine(day, time(), zone).astimezone(UTC)
        day = _next(day, interval)


def _next(day: date, interval: str) -> date:
    if interval == "month":
        return (day + timedelta(days=31)).replace(day=1)
    return day + timedelta(days=7 if interval == "week" else 1)


def figures(scope: Scope, grouping: str | None, starts: list[datetime]) -> dict[tuple[Any, ...], Figures]:
    """By slot and, with a grouping, by group."""
    counting, spending = _SOURCES[grouping]
    where: dict[str, Any] = {"agent": scope.agent}
    if grouping == "user":
        where = {"key": users.ranked(scope.during, "-cost_usd", 0, MAX_SERIES_GROUPS)}

    def read(source: Source | None, histograms: bool) -> dict[tuple[Any, ...], Sums]:
        if source is None:
            return {}
        dimension, by = source
        return scope.during.read(dimension, by=by, cuts=starts[1:], histograms=histograms, **where)

    counted = read(counting, histograms=scope.percentiles)
    spent = counted if grouping in ("model", "user") else read(spending, histograms=False)
    nothing = Sums()
    return {key: Figures(counted.get(key, nothing), spent.get(key, nothing)) for key in sorted({*counted, *spent})}


def by_group(slots: dict[tuple[Any, ...], Figures]) -> dict[str, Figures]:
    """The dearest first, then the busiest."""
    parts = defaultdict(list)
    for (_, group), part in slots.items():
        parts[group].append(part)
    groups = {group: Figures.together(found) for group, found in parts.items()}
    order = sorted(groups, key=lambda group: (-groups[group].spent.cost, -groups[group].counted.count, group))
    return {group: groups[group] for group in order[:MAX_GROUPS]}
