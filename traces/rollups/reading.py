"""Reads the rollups, exactly, for any range. The caller is inside `tenant()`."""

import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import datetime
from functools import cached_property
from itertools import pairwise
from typing import Any, Literal

from traces import measures, sql
from traces.clock import SECOND
from traces.measures import SUMS, Counts, Sums
from traces.rollups.grains import ALL_TIME, cover, grains_of
from traces.rollups.ragged import Ends
from traces.rollups.signed import Signed, fewest_rows
from traces.rollups.writing import series_number
from traces.tally import USER, Name

Column = Literal["agent", "version", "key", "detail"]
Piece = tuple[int, int, int, int]  # slot, grain, from, to
Ragged = dict[tuple[int, int], int]  # from and to in microseconds, and the slot
Groups = dict[tuple[Any, ...], Sums]


class Range:
    """A project's time from `start` up to `end`. Reads of one range share the count of its ragged ends."""

    def __init__(self, project_id: int, start: datetime | None = None, end: datetime | None = None) -> None:
        self.project_id, self.start, self.end = project_id, start, end
        self._ends: dict[tuple[tuple[int, int], ...], Ends] = {}

    @cached_property
    def extent(self) -> tuple[datetime, datetime] | None:
        """The project's first and last activity."""
        known = "SELECT first_at, last_at FROM traces_ledger WHERE project_id = %s AND first_at IS NOT NULL"
        return next(iter(sql.run(known, [self.project_id])), None)

    def read(
        self,
        dimension: int,
        *,
        by: Sequence[Column] = (),
        cuts: Sequence[datetime] | None = None,
        histograms: bool = False,
        **where: str | Sequence[str] | None,
    ) -> Groups:
        """Sums, keyed by the values of the columns in `by`. Empty groups are left out.

        `where` narrows by the same columns, each to a value or a list. With `cuts`, ascending times inside the range,
        each key begins with its slot: 0 up to the first cut, 1 up to the second, and so on.
        """
        wanted = {name: [v] if isinstance(v, str) else list(v) for name, v in where.items() if v is not None}
        pieces, ragged = self.plan(dimension, cuts or ())
        groups = _stored(self.project_id, dimension, pieces, by, wanted, histograms) if pieces else {}
        ends: dict[tuple[Any, ...], Counts] = defaultdict(dict)
        for slot, name, counts in self.recount(dimension, ragged):
            if all(getattr(name, column) in values for column, values in wanted.items()):
                measures.add(ends[slot, *(getattr(name, column) for column in by)], counts)
        for key, counts in ends.items():
            found = Sums.of(counts)
            groups[key] = groups.get(key, Sums()) + (found if histograms else Sums(found.sums))
        return {key[cuts is None :]: sums for key, sums in groups.items() if any(sums.sums)}

    def total(self, dimension: int, **options: Any) -> Sums:
        return self.read(dimension, **options).get((), Sums())

    def plan(self, dimension: int, cuts: Sequence[datetime] = ()) -> tuple[list[Piece], Ragged]:
        """The rollups that cover the range, and the ragged ends that none does."""
        if self.extent is None:
            return [], {}
        (first, last), start, end = self.extent, self.start, self.end
        open_start, open_end = start is None or start <= first, end is None or end > last
        if dimension == USER and open_start and open_end and not cuts:
            return [(0, ALL_TIME, 0, 1)], {}
        # A bound beyond all data can move out to the coarsest grain, which spares the ragged end of "until now".
        whole = grains_of(dimension)[0]
        low = first.timestamp() // whole * whole if start is None or open_start else start.timestamp()
        high = (last.timestamp() // whole + 1) * whole if end is None or open_end else end.timestamp()
        bounds = [low, *(min(max(cut.timestamp(), low), high) for cut in cuts), high]
        pieces, ragged, now = [], {}, time.time()
        for slot, (begin, finish) in enumerate(pairwise(bounds)):
            for grain, lower, upper in cover(begin, finish, grains_of(dimension), now):
                if grain:
                    pieces.append((slot, grain, int(lower), int(upper)))
                else:
                    ragged[round(lower * SECOND), round(upper * SECOND)] = slot
        return pieces, ragged

    def signed_plan(self) -> tuple[list[Signed], Ragged]:
        """As `plan` for end users, in fewer rows, of which some are taken away."""
        pieces, ragged = self.plan(USER)
        if self.extent and pieces and pieces[0][1] != ALL_TIME:
            first, last = (moment.timestamp() for moment in self.extent)
            return fewest_rows(pieces[0][2], pieces[-1][3], grains_of(USER), first, last), ragged
        return [(1, *piece[1:]) for piece in pieces], ragged

    def recount(self, dimension: int, ragged: Ragged) -> Iterator[tuple[int, Name, Counts]]:
        """What lies in the ragged ends, by slot."""
        if stretches := tuple(ragged):
            if stretches not in self._ends:
                self._ends[stretches] = Ends(self.project_id, stretches)
            for index, name, counts in self._ends[stretches].facts(dimension):
                yield ragged[stretches[index]], name, counts


def rows_in(
    pieces: list[Piece], project_id: int, dimension: int, series: list[int] | None = None, mark: str = "slot"
) -> tuple[str, list[Any]]:
    """A FROM clause with the pieces' rollups as `held`, and each piece's first number in the column `mark`."""
    some = "" if series is None else f"AND series = ANY('{sql.array(series)}'::bigint[])"
    clause = (
        f"unnest(%s::int[], %s::int[], %s::bigint[], %s::bigint[]) AS piece({mark}, grain, low, high), LATERAL ("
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
