"""Moves the rollups by differences. The caller holds the project's lock."""

import hashlib
import time
from collections import defaultdict
from functools import lru_cache
from typing import Any

from traces import measures, sql
from traces.measures import SUMS, Counts
from traces.models import Rollup, Series
from traces.rollups.grains import ALL_TIME, MINUTE, MINUTES_KEPT, MINUTES_WRITTEN, grains_of
from traces.tally import RUN, USER, Dimension, Name

# For each project and dimension but users. Names made from ids would otherwise make every chart slow.
MAX_SERIES = 20_000
OTHER = "(other)"

Differences = dict[tuple[Name, int], Counts]
RowKey = tuple[int, int, int, int]  # dimension, grain, start, series

_ADD = "ON CONFLICT (project_id, dimension, grain, start, series) DO UPDATE SET " + ", ".join(
    f"{name} = nullif(coalesce(held.{name}, 0) + coalesce(excluded.{name}, 0), 0)" for name in SUMS
)


@lru_cache(maxsize=20_000)
def series_number(name: Name) -> int:
    return int.from_bytes(hashlib.blake2b("\0".join(name[1:]).encode(), digest_size=8).digest(), signed=True)


def move(project_id: int, differences: Differences) -> None:
    differences = {key: counts for key, counts in differences.items() if any(counts.values())}
    if not differences:
        return
    numbers = _admit(project_id, {name for name, _ in differences})
    changes = _spread(differences, numbers)
    held = _held_bins(project_id, [key for key, counts in changes.items() if max(counts) >= measures.BINS])
    rows = [_row(key, counts, held.get(key)) for key, counts in changes.items()]
    sql.insert(Rollup, project_id, rows, f"{_ADD}, bins = coalesce(excluded.bins, held.bins)")


def _spread(differences: Differences, numbers: dict[Name, int]) -> dict[RowKey, Counts]:
    """Each grain is summed from the next finer one, which has far fewer rows than there were differences."""
    oldest_minute = time.time() - MINUTES_WRITTEN
    by_series: dict[tuple[int, int], dict[int, Counts]] = defaultdict(dict)
    for (name, minute), counts in differences.items():
        measures.add(by_series[name.dimension, numbers[name]].setdefault(minute, {}), counts)
    changes = {}
    for (dimension, series), finer in by_series.items():
        for grain in [*reversed(grains_of(dimension)), *([ALL_TIME] if dimension == USER else [])]:
            coarser: dict[int, Counts] = {}
            for start, counts in finer.items():
                start = start - start % grain if grain else 0
                if start in coarser:
                    measures.add(coarser[start], counts)
                else:
                    coarser[start] = counts.copy()
            for start, counts in coarser.items():
                if grain != MINUTE or start >= oldest_minute:
                    changes[dimension, grain, start, series] = counts
            finer = coarser
    return changes


def _admit(project_id: int, names: set[Name]) -> dict[Name, int]:
    """A name that finds no room never will, so what is taken back later comes from the same series."""
    numbers = {name: series_number(name) for name in names}
    known = set(
        sql.run(
            "SELECT dimension, number FROM traces_series "
            "WHERE project_id = %s AND dimension = ANY(%s::smallint[]) AND number = ANY(%s::bigint[])",
            [project_id, sql.array({name.dimension for name in names}), sql.array(numbers.values())],
        )
    )
    new = sorted(name for name in names if (name.dimension, numbers[name]) not in known)
    room = _room(project_id, {name.dimension for name in new} - {USER})
    rows = []
    for name in new:
        stored, dimension = name, name.dimension
        if dimension != USER:
            room[dimension] -= 1
            if room[dimension] < 0:
                stored = Name(dimension, OTHER, "", name.key if dimension == RUN else OTHER, "")
                numbers[name] = series_number(stored)
        rows.append({**stored._asdict(), "number": numbers[name]})
    sql.insert(Series, project_id, rows, "ON CONFLICT DO NOTHING")
    return numbers


def _room(project_id: int, dimensions: set[int]) -> dict[int, int]:
    counting = (
        "SELECT asked, %s - (SELECT count(*) FROM traces_series WHERE project_id = %s AND dimension = asked) "
        "FROM unnest(%s::smallint[]) AS asked"
    )
    return dict(sql.run(counting, [MAX_SERIES, project_id, sql.array(dimensions)])) if dimensions else {}


def _held_bins(project_id: int, keys: list[RowKey]) -> dict[RowKey, bytes]:
    if not keys:
        return {}
    found = sql.run(
        "SELECT given.*, (SELECT bins FROM traces_rollup AS held WHERE project_id = %s AND"
        " (dimension, grain, start, series) = (given.dimension, given.grain, given.start, given.series))"
        "FROM unnest(%s::smallint[], %s::int[], %s::bigint[], %s::bigint[]) AS given(dimension, grain, start, series)",
        [project_id, *map(sql.array, zip(*keys, strict=True))],
    )
    return {row[:4]: row[4] for row in found}


def _row(key: RowKey, counts: Counts, held: bytes | None) -> dict[str, Any]:
    row: dict[str, Any] = {"dimension": key[0], "grain": key[1], "start": key[2], "series": key[3]}
    bins = measures.unpack_bins(held) if held else {}
    for slot, value in counts.items():
        if slot < measures.BINS:
            if value:
                row[SUMS[slot]] = value
        elif total := bins.get(slot, 0) + value:
            bins[slot] = total
        else:
            bins.pop(slot, None)
    if bins or held:
        row["bins"] = measures.pack_bins(bins)
    return row


def prune_minutes(project_id: int) -> None:
    too_old = time.time() - MINUTES_KEPT
    Rollup.objects.filter(
        project_id=project_id, dimension__in=list(Dimension), grain=MINUTE, start__lt=too_old
    ).delete()
