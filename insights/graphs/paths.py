"""The commonest paths. An agent that picks among tools has tens of thousands, so they are ranked in arrays."""

from typing import Any

import msgspec
from msgspec import Struct
lazy import numpy as np
lazy from numpy.typing import NDArray

from insights.graphs.selection import Selection
from traces import measures, sql
from traces.models import Series
from traces.rollups.reading import Range, rows_in
from traces.rollups.writing import series_number
from traces.tally import PATH

MAX_PATHS = 20

_COUNTS = [("series", ">i8"), ("runs", ">i8"), ("errors", ">i8")]


class GraphPath(Struct):
    id: str
    steps: list[list[str]]  # the nodes of one step ran in parallel
    count: int
    share: float
    errors: int


def commonest_paths(selection: Selection, ended: int) -> tuple[list[GraphPath], int]:
    """Also how many different ones there are."""
    series, counts = _series(selection), _counts(selection.during)
    if not series.size:
        return [], 0
    # A path has a series for each version of the graph.
    ids, firsts, path_of = np.unique(series["id"], return_index=True, return_inverse=True)
    places = series["number"].searchsorted(counts["series"]).clip(max=series.size - 1)
    chosen = series["number"][places] == counts["series"]
    runs, errors = (np.bincount(path_of[places[chosen]], counts[name][chosen], ids.size) for name in ("runs", "errors"))
    taken = np.flatnonzero(runs > 0)
    top = taken[np.argsort(-runs[taken], kind="stable")[:MAX_PATHS]]
    numbers = series["number"][firsts[top]].tolist()
    described = Series.objects.filter(project_id=selection.during.project_id, dimension=PATH, number__in=numbers)
    # Paths past the limit on names share a series with no steps.
    names = {each.number: (each.key, msgspec.json.decode(each.detail or "[]")) for each in described}
    paths = [
        GraphPath(*names[number], int(count), count / ended, int(failed))
        for number, count, failed in zip(numbers, runs[top].tolist(), errors[top].tolist(), strict=True)
    ]
    return paths, taken.size


def _series(selection: Selection) -> NDArray[Any]:
    """The agent's, by number."""
    [(packed,)] = sql.run(
        "SELECT string_agg(int8send(number) || textsend(rpad(key, 16)), '') FROM traces_series"
        f" WHERE project_id = %s AND dimension = {PATH} AND agent = %s AND version = coalesce(%s, version)",
        [selection.during.project_id, selection.agent, selection.version],
    )
    series = np.frombuffer(packed or b"", [("number", ">i8"), ("id", "S16")])
    return series[series["number"].argsort()]


def _counts(during: Range) -> NDArray[Any]:
    """Of every agent. A series may stand here many times."""
    pieces, ragged = during.plan(PATH)
    source, parameters = rows_in(pieces or [(0, 0, 0, 0)], during.project_id, PATH)
    row = "int8send(series) || int8send(coalesce(count, 0)) || int8send(coalesce(errors, 0))"
    [(packed,)] = sql.run(f"SELECT string_agg({row}, '') FROM {source}", parameters)
    ends = [
        (series_number(name), counts.get(measures.COUNT, 0), counts.get(measures.ERRORS, 0))
        for _, name, counts in during.recount(PATH, ragged)
    ]
    return np.concatenate([np.frombuffer(packed or b"", _COUNTS), np.array(ends, _COUNTS)])
