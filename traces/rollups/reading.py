"""Reads the rollups, exactly, for any range. The caller is inside `tenant()`."""

import time
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import datetime
from itertools import pairwise
from typing import Any, Literal

from traces import measures, sql, tally
from traces.clock import SECOND, microseconds
from traces.heads import fetch_traces
from traces.measures import SUMS, Counts, Sums
from traces.models import Ledger, Trace
from traces.rollups.grains import ALL_TIME, cover, grains_of
from traces.rollups.writing import series_number
from traces.runs import load_runs, stored_tally
from traces.tally import CALL, USER, Name

Column = Literal["agent", "version", "key", "detail"]
Piece = tuple[int, int, int, int]  # slot, grain, from, to
Groups = dict[tuple[Any, ...], Sums]


def total(project_id: int, dimension: int, start: datetime | None, end: datetime | None, **options: Any) -> Sums:
    return read(project_id, dimension, start, end, **options).get((), Sums())


def read(
    project_id: int,
    dimension: int,
    start: datetime | None = None,
    end: datetime | None = None,
    *,
    by: Sequence[Column] = (),
    cuts: Sequence[datetime] | None = None,
    histograms: bool = False,
    **where: str | Sequence[str] | None,
) -> Groups:
    """Sums from `start` up to `end`, keyed by the values of the columns in `by`. Empty groups are left out.

    `where` narrows by the same columns, each to a value or a list. With `cuts`, ascending times inside the range, each
    key begins with its slot: 0 up to the first cut, 1 up to the second, and so on.
    """
    wanted = {
        name: [value] if isinstance(value, str) else list(value) for name, value in where.items() if value is not None
    }
    pieces, ragged = plan(project_id, dimension, start, end, cuts or ())
    groups = _stored(project_id, dimension, pieces, by, wanted, histograms) if pieces else {}
    ends: dict[tuple[Any, ...], Counts] = defaultdict(dict)
    for slot, name, counts in recount(project_id, dimension, ragged):
        if all(getattr(name, column) in values for column, values in wanted.items()):
            measures.add(ends[slot, *(getattr(name, column) for column in by)], counts)
    for key, counts in ends.items():
        found = Sums.of(counts)
        groups[key] = groups.get(key, Sums()) + (found if histograms else Sums(found.sums))
    return {key[cuts is None :]: sums for key, sums in groups.items() if any(sums.sums)}


def plan(
    project_id: int, dimension: int, start: datetime | None, end: datetime | None, cuts: Sequence[datetime]
) -> tuple[list[Piece], list[tuple[int, int, int]]]:
    """The rollups that cover a range, and the ragged ends, as (from, to, slot) in microseconds, that none does."""
    extent = Ledger.objects.filter(project_id=project_id).values_list("first_at", "last_at").first()
    if not extent or extent[0] is None or extent[1] is None:
        return [], []
    first, last = extent[0], extent[1]
    open_start, open_end = start is None or start <= first, end is None or end > last
    if dimension == USER and open_start and open_end and not cuts:
        return [(0, ALL_TIME, 0, 1)], []
    # A bound beyond all data can move out to the coarsest grain, which spares the ragged end of "until now".
    whole = grains_of(dimension)[0]
    low = first.timestamp() // whole * whole if start is None or open_start else start.timestamp()
    high = (last.timestamp() // whole + 1) * whole if end is None or open_end else end.timestamp()
    bounds = [low, *(min(max(cut.timestamp(), low), high) for cut in cuts), high]
    pieces, ragged, now = [], [], time.time()
    for slot, (begin, finish) in enumerate(pairwise(bounds)):
        for grain, lower, upper in cover(begin, finish, grains_of(dimension), now):
            if grain:
                pieces.append((slot, grain, int(lower), int(upper)))
            else:
                ragged.append((round(lower * SECOND), round(upper * SECOND), slot))
    return pieces, ragged


def rows_in(
    pieces: list[Piece], project_id: int, dimension: int, series: list[int] | None = None
) -> tuple[str, list[Any]]:
    """A FROM clause with the pieces' rollups as `held` and their slots as `piece.slot`."""
    some = "" if series is None else f"AND series = ANY('{sql.array(series)}'::bigint[])"
    clause = (
        "unnest(%s::int[], %s::int[], %s::bigint[], %s::bigint[]) AS piece(slot, grain, low, high), LATERAL ("
        " SELECT * FROM traces_rollup WHERE project_id = %s AND dimension = %s::smallint AND grain = piece.grain"
        f" AND start >= piece.low AND start < piece.high {some} OFFSET 0) AS held"
    )
    return clause, [*map(sql.array, zip(*pieces, strict=True)), project_id, int(dimension)]


def _stored(
    project_id: int,
    dimension: int,
    pieces: list[Piece],
    by: Sequence[Column],
    wanted: dict[str, list[str]],
    histograms: bool,
) -> Groups:
    source, parameters = rows_in(
        pieces, project_id, dimension, _series(project_id, dimension, wanted) if wanted else None
    )
    sums = ", ".join(f"sum({name}) AS {name}" for name in SUMS)
    sums += ", string_agg(bins, '') AS bins" if histograms else ", NULL"
    statement = f"SELECT slot, {sums} FROM {source} GROUP BY slot"
    if by:
        # Names are looked up after summing, once for each series, so that no estimate can lead to a slow join.
        keys = ", ".join(["slot", *by])
        statement = (
            f"SELECT {keys}, {sums} FROM (SELECT slot, series, {sums} FROM {source} GROUP BY slot, series) AS summed,"
            f" LATERAL (SELECT {', '.join(by)} FROM traces_series WHERE project_id = %s AND dimension = %s::smallint"
            f" AND number = summed.series OFFSET 0) AS named GROUP BY {keys}"
        )
        parameters += [project_id, int(dimension)]
    width = len(by) + 1
    return {
        row[:width]: Sums([int(value or 0) for value in row[width:-1]], row[-1] or b"")
        for row in sql.run(statement, parameters)
    }


def _series(project_id: int, dimension: int, wanted: dict[str, list[str]]) -> list[int]:
    if dimension == USER and list(wanted) == ["key"]:  # users are too many to scan by name
        return [series_number(Name(USER, "", "", user, "")) for user in wanted["key"]]
    named = "SELECT number FROM traces_series WHERE project_id = %s AND dimension = %s::smallint"
    named += "".join(f" AND {column} = ANY(%s::text[])" for column in wanted)
    return [number for (number,) in sql.run(named, [project_id, int(dimension), *wanted.values()])]


def recount(project_id: int, dimension: int, ragged: list[tuple[int, int, int]]) -> Iterator[tuple[int, Name, Counts]]:
    """What lies in the ragged ends, from the traces themselves."""
    if not ragged:
        return
    lows, highs, slots = zip(*ragged, strict=True)
    ranges = "unnest(%s::bigint[], %s::bigint[]) AS ragged(low, high)"
    bounds = [sql.array(lows), sql.array(highs), project_id]

    def slot_at(time_us: int) -> int | None:
        index = bisect_right(lows, time_us) - 1
        return slots[index] if index >= 0 and time_us < highs[index] else None

    if dimension != CALL:
        started = sql.run(
            f"SELECT id FROM {ranges}, LATERAL (SELECT id FROM traces_trace WHERE project_id = %s"
            " AND started_at >= timestamptz 'epoch' + low * interval '1 microsecond'"
            " AND started_at < timestamptz 'epoch' + high * interval '1 microsecond' OFFSET 0) AS found",
            bounds,
        )
        numbers = sql.array(number for (number,) in started)
        for trace in fetch_traces(Trace.objects.filter(project_id=project_id, id__any=numbers)):
            without_spend = {key: counts for key, counts in stored_tally(trace).items() if key[0] != CALL}
            for name, _, counts in tally.facts(trace, without_spend):
                if name.dimension == dimension and (slot := slot_at(microseconds(trace.started_at))) is not None:
                    yield slot, name, counts
    if dimension in (CALL, USER):
        calling = sql.run(
            f"SELECT DISTINCT trace_id FROM {ranges}, LATERAL (SELECT trace_id FROM traces_call"
            " WHERE project_id = %s AND ended_us >= low AND ended_us < high OFFSET 0) AS found",
            bounds,
        )
        traces = Trace.objects.filter(project_id=project_id, trace_id__any=sql.array(row[0] for row in calling))
        for run in load_runs(project_id, sql.fetch(traces)):
            # The slot stands where a tally has the minute, offset because a zero there means the run's start.
            spend: tally.Tally = defaultdict(lambda: defaultdict(int))
            for span in run.spans:
                if span.counted and (slot := slot_at(span.report.ended_us or 0)) is not None:
                    tally.count_call(spend[CALL, span.model or "", span.node or "", slot + 1], span)
            for name, place, counts in tally.facts(run.trace, spend):
                if name.dimension == dimension:
                    yield place - 1, name, counts
