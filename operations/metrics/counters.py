"""Turns totals, which can fall, into counters with bounded labels, which can't.

A total falls in two ways. A count can move between series: a run that arrives over OTLP counts under its service until
its root names the agent. The series that lost it then waits for its total to catch up, or such runs would count twice.
Or the sum over all series can shrink, by erasure or repricing. Then each counter goes on from where it stands.
"""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import zip_longest

import msgspec
from msgspec import Struct

from operations.metrics.models import Counters
from traces.rollups.writing import OTHER

# For each metric. A histogram has some fifteen lines a series, so a project stays below 15,000 lines.
MAX_SERIES = 300
# Growth elsewhere can hide a shrinking, so no series waits for longer than this.
MAX_WAIT_S = 3600

Labels = tuple[str, ...]
Totals = dict[Labels, list[int]]  # one number for a counter, several for a histogram


class Reading(Struct, array_like=True):
    total: int = 0
    offset: int = 0
    value: int = 0


class Memory(Struct):
    metrics: dict[str, list[tuple[Labels, list[Reading]]]] = {}
    period: int = 0

    def advance(self, totals: dict[str, Totals], now_s: float) -> dict[str, Totals]:
        period = int(now_s // MAX_WAIT_S)
        values = {}
        for name, found in totals.items():
            held = dict(self.metrics.get(name, []))
            _advance(held, _bounded(held, found), overdue=period != self.period)
            self.metrics[name] = list(held.items())
            values[name] = {labels: [reading.value for reading in readings] for labels, readings in held.items()}
        self.period = period
        return values


def _bounded(held: dict[Labels, list[Reading]], totals: Totals) -> Totals:
    """A series keeps its place once it has one. Among new ones, the largest get the places that are left."""
    room = MAX_SERIES - len(held)
    kept: Totals = {}
    for labels, numbers in sorted(totals.items(), key=lambda item: -sum(item[1])):
        if labels not in held and (room := room - 1) < 0:
            labels = (OTHER,) * len(labels)
        kept[labels] = [sum(pair) for pair in zip_longest(kept.get(labels, []), numbers, fillvalue=0)]
    return kept


def _advance(held: dict[Labels, list[Reading]], totals: Totals, overdue: bool) -> None:
    for labels, numbers in totals.items():
        held.setdefault(labels, [Reading() for _ in numbers])
    columns = defaultdict(list)
    for labels, readings in held.items():
        for index, reading in enumerate(readings):
            columns[index].append((reading, totals[labels][index] if labels in totals else 0))
    for column in columns.values():
        shrank = sum(total - reading.total for reading, total in column) < 0
        for reading, total in column:
            reading.total, reading.value = total, max(reading.value, total + reading.offset)
            if shrank or overdue:
                reading.offset = reading.value - total


@contextmanager
def remembered(project_id: int) -> Iterator[Memory]:
    """Read the totals inside this, so that a slow scrape can't follow a newer one with older totals."""
    row, _ = Counters.objects.select_for_update().get_or_create(project_id=project_id)
    memory = msgspec.json.decode(row.body, type=Memory) if row.body else Memory()
    yield memory
    if (body := msgspec.json.encode(memory)) != row.body:
        Counters.objects.filter(project_id=project_id).update(body=body)
