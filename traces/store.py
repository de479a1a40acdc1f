"""The one writer of a project's traces, threads and rollups."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import datetime, timedelta
from uuid import UUID

from msgspec import Struct

from traces import measures, pages, pairing, removal, saving, sql, tally, threads
from traces.clock import moment
from traces.content import Packed
from traces.draft import Draft
from traces.heads import fetch_traces
from traces.models import FollowUp, Head, Tombstone, Trace
from traces.prices import PriceBook
from traces.records import Report
from traces.rollups import writing

# A trace with more pages than this is changed through the few that an event concerns.
WHOLE_PAGES = 3
# A running trace is indexed and examined this often, and a long one less, so that it never takes over a worker.
FOLLOW_UP_DELAY = timedelta(seconds=1.5)
FOLLOW_UP_SPANS_PER_SECOND = 1000


class Arrival(Struct, array_like=True, gc=False):
    """What one request said of one trace. With no reports, it is a heartbeat."""

    trace_id: str
    reports: list[Report]
    chunks: list[Packed]


@dataclass
class Changes:
    version: int
    traces: list[Trace]
    removed: list[str]
    # (minute in epoch seconds, agent, model, user or "") to differences of (cost, model calls, unpriced calls)
    spend: dict[tuple[int, str, str, str], tuple[int, int, int]]


def follow_up_delay(trace: Trace) -> timedelta:
    return max(FOLLOW_UP_DELAY, timedelta(seconds=trace.span_count / FOLLOW_UP_SPANS_PER_SECOND))


class Writer:
    """Holds the project's lock from its making to the end of the caller's transaction. `finish` writes."""

    def __init__(self, project_id: int) -> None:
        self.project_id = project_id
        self.version, self.now, sources = sql.run(
            "INSERT INTO traces_ledger AS held (project_id, version, call_sources) VALUES (%s, 1, '{}') "
            "ON CONFLICT (project_id) DO UPDATE SET version = held.version + 1 "
            "RETURNING version, clock_timestamp(), call_sources",
            [project_id],
        )[0]
        self._sources: set[int] = set(sources)
        self._drafts: dict[str, Draft] = {}
        self._removed: list[str] = []
        self._rollups: writing.Differences = defaultdict(dict)
        self._threads: threads.Differences = {}
        self._spend: dict[tuple[int, str, str, str], measures.Counts] = defaultdict(dict)

    def add(self, arrivals: list[Arrival]) -> None:
        wanted: dict[str, set[str]] = defaultdict(set)
        for arrival in arrivals:
            wanted[arrival.trace_id].update([report.span_id for report in arrival.reports])
        self._open(wanted)
        new = wanted.keys() - self._drafts.keys()
        if new:
            deleted = Tombstone.objects.filter(project_id=self.project_id, trace_id__any=sql.array(new))
            new -= {trace_id.hex for trace_id in deleted.values_list("trace_id", flat=True)}
        blank = vars(Trace(project_id=self.project_id, started_at=self.now))
        for arrival in arrivals:
            draft = self._drafts.get(arrival.trace_id)
            if draft is None:
                if arrival.trace_id not in new or not arrival.reports:
                    continue
                trace = sql.instance(Trace, {**blank, "trace_id": UUID(arrival.trace_id), "head": Head()})
                draft = self._drafts[arrival.trace_id] = Draft(trace, pages.Pages())
            draft.trace.heard_at, draft.quiet = self.now, False
            draft.chunks += arrival.chunks
            draft.touched.update([report.span_id for report in arrival.reports if draft.pages.add(report)])
        self.reopen(draft.trace.trace_id for draft in self._drafts.values() if draft.ends_in_part())

    def reopen(self, trace_ids: Iterable[UUID]) -> list[Draft]:
        """Loads whole traces, which `finish` counts again."""
        wanted: dict[str, set[str]] = {trace_id.hex: set() for trace_id in trace_ids}
        self._open(wanted, whole=True)
        return [self._drafts[trace_id] for trace_id in wanted if trace_id in self._drafts]

    def touch(self, trace_ids: Iterable[UUID | str]) -> None:
        """Marks traces as changed when their spans haven't, so that an incremental export gives them again."""
        sql.run(
            "WITH touched AS (UPDATE traces_trace SET version = %(version)s"
            " WHERE project_id = %(project)s AND trace_id = ANY(%(ids)s::uuid[]) RETURNING id)"
            " UPDATE traces_followup SET version = %(version)s WHERE trace_number IN (SELECT id FROM touched)",
            {"version": self.version, "project": self.project_id, "ids": sql.array(trace_ids)},
        )

    def remove(self, traces: list[Trace]) -> None:
        """Deletes traces, read since this writer was made, with all that `traces` holds of them but their totals."""
        for trace in traces:
            threads.note(self._threads, trace, -1)
        removal.delete(self.project_id, traces, self.version, self.now)
        self._removed += [trace.trace_id.hex for trace in traces]

    def _open(self, wanted: Mapping[str, set[str]], *, whole: bool = False) -> None:
        if missing := wanted.keys() - self._drafts.keys():
            stored = Trace.objects.filter(project_id=self.project_id, trace_id__any=sql.array(missing))
            for trace in fetch_traces(stored):
                draft = self._drafts[trace.trace_id.hex] = Draft(trace, pages.Pages(trace.page_count))
                self._contribute(draft, -1)
        partial = {key: d for key in wanted if (d := self._drafts.get(key)) and not d.pages.whole}
        rows: list[pages.Found] = []
        entire = []
        for trace_id, draft in partial.items():
            if whole or draft.trace.page_count <= WHOLE_PAGES:
                entire.append(draft.trace.id)
            else:
                rows += pages.read_around(draft.trace, wanted[trace_id])
        by_number = {draft.trace.id: draft for draft in partial.values()}
        rows += pages.read(self.project_id, entire) if entire else ()
        for trace_number, number, encoded in rows:
            by_number[trace_number].pages.take(number, encoded)

    def _contribute(self, draft: Draft, sign: int) -> None:
        trace = draft.trace
        threads.note(self._threads, trace, sign)
        for name, minute, counts in tally.facts(trace, draft.tally):
            measures.add(self._rollups[name, minute], counts, sign)
            if name.dimension == tally.CALL:
                spend = {slot: counts.get(slot, 0) for slot in (measures.COST, measures.CALLS, measures.UNPRICED)}
                measures.add(self._spend[minute, name.agent, name.key, trace.user_id or ""], spend, sign)

    def _pair(self) -> None:
        sightings = [
            pairing.sighting(trace_id, span)
            for trace_id, draft in self._drafts.items()
            for span_id in draft.touched
            if (span := draft.pages.spans[span_id]).claims_usage
        ]
        if len(self._sources) < 2:
            self._sources |= {seen.source for seen in sightings} - {pairing.NOT_A_CALL}
        groups = pairing.match(self.project_id, sightings) if sightings and len(self._sources) > 1 else []
        pairing.remember(self.project_id, sightings)
        wanted = defaultdict(set)
        for seen in (seen for group in groups for seen in group):
            wanted[seen.trace_id].add(seen.span_id)
        self._open(wanted)
        for group in groups:
            kept = [(seen, self._drafts[seen.trace_id]) for seen in group if seen.trace_id in self._drafts]
            if kept:
                pairing.credit([(seen.trace_id, draft.pages.spans[seen.span_id]) for seen, draft in kept])
            for seen, draft in kept:
                draft.touched.add(seen.span_id)

    def finish(self) -> Changes:
        self._pair()
        drafts = list(self._drafts.values())
        book = PriceBook.of(self.project_id) if drafts else PriceBook()
        for draft in drafts:
            draft.recount(book)
            draft.trace.version = self.version
            self._contribute(draft, 1)
        self._save(drafts)
        threads.move(self.project_id, self._threads)
        writing.move(self.project_id, self._rollups)
        spend = {key: (c[measures.COST], c[measures.CALLS], c[measures.UNPRICED]) for key, c in self._spend.items()}
        spend = {key: differences for key, differences in spend.items() if any(differences)}
        return Changes(self.version, [draft.trace for draft in drafts], self._removed, spend)

    def _save(self, drafts: list[Draft]) -> None:
        if not drafts:
            return
        project_id = self.project_id
        saving.save(project_id, drafts, self.version)
        sql.insert(
            FollowUp,
            project_id,
            [{"trace_number": d.trace.id, "version": self.version, "due_at": self._due(d.trace)} for d in drafts],
            "ON CONFLICT (trace_number) DO UPDATE "
            "SET version = excluded.version, due_at = least(held.due_at, excluded.due_at)",
        )
        times = [t for d in drafts for s in d.pages.spans.values() for t in (s.started_us, s.report.ended_us) if t]
        first, last = (moment(min(times)), moment(max(times))) if times else (None, None)
        sql.run(
            "UPDATE traces_ledger SET first_at = least(first_at, %s), last_at = greatest(last_at, %s), "
            "call_sources = %s::bigint[] WHERE project_id = %s",
            [first, last, sql.array(self._sources), project_id],
        )

    def _due(self, trace: Trace) -> datetime:
        return self.now if trace.settled and trace.status != "running" else self.now + follow_up_delay(trace)
