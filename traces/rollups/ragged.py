"""Counts, from the traces themselves, the ends of a range that are too short for any rollup."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence

from traces import sql, tally
from traces.clock import MINUTE, SECOND, microseconds
from traces.heads import fetch_traces
from traces.measures import Counts
from traces.models import Trace
from traces.runs import load_runs, stored_tally
from traces.tally import CALL, RUN, USER, Name, Tally

_TOUCHING = """
    SELECT DISTINCT id FROM unnest(%(lows)s::bigint[], %(highs)s::bigint[]) AS ragged(low, high), LATERAL (
        SELECT id FROM traces_trace WHERE project_id = %(project)s
            AND started_at >= timestamptz 'epoch' + low * interval '1 microsecond'
            AND started_at < timestamptz 'epoch' + high * interval '1 microsecond'
        UNION ALL SELECT (SELECT id FROM traces_trace WHERE project_id = %(project)s AND trace_id = called.trace_id)
        FROM (
            SELECT DISTINCT trace_id FROM traces_call
            WHERE project_id = %(project)s AND ended_us >= low AND ended_us < high
        ) AS called
    ) AS found WHERE id IS NOT NULL
"""


class Ends:
    """Of ascending stretches, each from and to in microseconds."""

    def __init__(self, project_id: int, stretches: Sequence[tuple[int, int]]) -> None:
        self._project_id = project_id
        self._lows, self._highs = zip(*stretches, strict=True)
        # By run and stretch.
        self._tallies: dict[tuple[Trace, int], Tally] = defaultdict(lambda: defaultdict(lambda: defaultdict(int)))
        # Spend is tallied by the minute, so only a minute that a bound cuts needs its calls read.
        self._cut_minutes = {bound // MINUTE * 60 for bound in (*self._lows, *self._highs) if bound % MINUTE} - {0}
        self._cut_runs: set[Trace] = set()
        bounds = {"project": project_id, "lows": sql.array(self._lows), "highs": sql.array(self._highs)}
        numbers = sql.array(number for (number,) in sql.run(_TOUCHING, bounds))
        for trace in fetch_traces(Trace.objects.filter(project_id=project_id, id__any=numbers)):
            self._place(trace)

    def facts(self, dimension: int) -> Iterator[tuple[int, Name, Counts]]:
        """Each with the index of its stretch."""
        sources = (RUN, CALL) if dimension == USER else (dimension,)
        if CALL in sources and self._cut_runs:
            self._count_cut_minutes()
        for (trace, index), held in self._tallies.items():
            for name, _, counts in tally.facts(trace, {key: held[key] for key in held if key[0] in sources}):
                if name.dimension == dimension:
                    yield index, name, counts

    def _place(self, trace: Trace) -> None:
        started = self._holding(microseconds(trace.started_at))
        for key, counts in stored_tally(trace).items():
            index = self._holding(key[3] * SECOND) if key[3] else started
            if key[3] in self._cut_minutes:
                self._cut_runs.add(trace)
            elif index is not None:
                self._tallies[trace, index][key] = counts

    def _count_cut_minutes(self) -> None:
        for run in load_runs(self._project_id, list(self._cut_runs)):
            for span in (span for span in run.spans if span.counted):
                key, index = tally.call_key(span), self._holding(span.report.ended_us or 0)
                if key[3] in self._cut_minutes and index is not None:
                    tally.count_call(self._tallies[run.trace, index][key], span)
        self._cut_runs.clear()

    def _holding(self, time_us: int) -> int | None:
        index = bisect_right(self._lows, time_us) - 1
        return index if index >= 0 and time_us < self._highs[index] else None
