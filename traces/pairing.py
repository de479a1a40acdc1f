"""Finds the reports that two instrumentations made of one model call, in one trace or in two."""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

import msgspec

from traces import sql
from traces.clock import SECOND
from traces.models import Call
from traces.prices import listed_name
from traces.spans import CALL_KINDS, Pooled, Span, fullest
from traces.text import checksum, fingerprint

# Two callbacks on one call overlap rather than nest, and some clients round to milliseconds.
SLACK_US = 10_000
# How far apart the ends of two reports of one call may be.
REACH_US = 60 * SECOND

NOT_A_CALL = 0  # the source of a span that only carries usage, and is never paired


class Sighting(NamedTuple):
    ended_us: int
    started_us: int
    source: int
    response: int | None
    counts: int | None
    trace_id: str
    span_id: str


_Row = msgspec.defstruct("_Row", ["mark", *Sighting._fields])


def sighting(trace_id: str, span: Span) -> Sighting:
    report = span.report
    counts = None
    if report.usage and report.model:
        counts = fingerprint(f"{listed_name(report.model, report.provider)} {report.usage.input} {report.usage.output}")
    return Sighting(
        report.ended_us or 0,
        span.started_us,
        fingerprint(report.source or "unnamed") if report.kind in CALL_KINDS else NOT_A_CALL,
        fingerprint(report.response_id) if report.response_id else None,
        counts,
        trace_id,
        report.span_id,
    )


def remember(project_id: int, sightings: Iterable[Sighting]) -> None:
    rows = [_Row(checksum(msgspec.msgpack.encode(seen[1:])), *seen) for seen in sightings]
    sql.insert(Call, project_id, rows, "ON CONFLICT DO NOTHING")


def match(project_id: int, new: list[Sighting]) -> list[list[Sighting]]:
    """Groups, each one call, for every report that the new ones could affect. A group may hold just one."""
    new = [seen for seen in new if seen.source != NOT_A_CALL]
    # The newest sighting of a span replaces those made before its report was complete.
    pool = {seen[-2:]: seen for seen in [*sorted(_nearby(project_id, new), key=repr), *new]}
    links = _links(new, pool.values())
    groups = {seen: [seen] for link in links for seen in link}
    for first, second in sorted(links, key=_closeness):
        one, other = groups[first], groups[second]
        if {seen.source for seen in one}.isdisjoint(seen.source for seen in other):
            one += other
            groups.update(dict.fromkeys(other, one))
    return list({id(group): group for group in groups.values()}.values())


def _nearby(project_id: int, new: list[Sighting]) -> list[Sighting]:
    lows: list[int] = []
    highs: list[int] = []
    for seen in sorted(new, key=lambda seen: seen.started_us):
        if highs and seen.started_us - REACH_US <= highs[-1]:
            highs[-1] = max(highs[-1], seen.ended_us + REACH_US)
        else:
            lows.append(seen.started_us - REACH_US)
            highs.append(seen.ended_us + REACH_US)
    found = sql.run(
        "SELECT call.* FROM unnest(%s::bigint[], %s::bigint[]) AS span(low, high), LATERAL ("
        " SELECT ended_us, started_us, source, response, counts, trace_id, span_id FROM traces_call"
        " WHERE project_id = %s AND ended_us BETWEEN low AND high AND source <> %s"
        " AND (response = ANY(%s::bigint[]) OR counts = ANY(%s::bigint[])) OFFSET 0) AS call",
        [
            sql.array(lows),
            sql.array(highs),
            project_id,
            NOT_A_CALL,
            sql.array({seen.response for seen in new} - {None}),
            sql.array({seen.counts for seen in new} - {None}),
        ],
    )
    return [Sighting._make((*row[:5], row[5].hex, row[6])) for row in found]


def _links(new: list[Sighting], pool: Iterable[Sighting]) -> set[tuple[Sighting, Sighting]]:
    """Every pair that could be one call and is connected to a new report."""
    alike: dict[tuple[str, int | None], dict[int, list[Sighting]]] = defaultdict(lambda: defaultdict(list))
    for seen in pool:
        alike["response", seen.response][seen.source].append(seen)
        alike["counts", seen.counts][seen.source].append(seen)
        if seen.response is None:
            alike["counts alone", seen.counts][seen.source].append(seen)
    links = set()
    reached, waiting = set(new), list(new)
    while waiting:
        seen = waiting.pop()
        # Ids decide where both reports have one, and counts where either lacks it.
        kinds = [("response", seen.response), ("counts alone" if seen.response else "counts", seen.counts)]
        others = (alike[kind].items() for kind in kinds if kind[1] is not None)
        for other in (o for found in others for source, group in found if source != seen.source for o in group):
            if _inside(seen, other) or _inside(other, seen):
                links.add((seen, other) if seen[-2:] < other[-2:] else (other, seen))
                if other not in reached:
                    reached.add(other)
                    waiting.append(other)
    return links


def _inside(inner: Sighting, outer: Sighting) -> bool:
    return outer.started_us - SLACK_US <= inner.started_us and -SLACK_US <= outer.ended_us - inner.ended_us <= REACH_US


def _closeness(link: tuple[Sighting, Sighting]) -> tuple[object, ...]:
    first, second = link
    gap = abs(first.started_us - second.started_us) + abs(first.ended_us - second.ended_us)
    return first.response is None or second.response is None, gap, first[-2:], second[-2:]


def credit(group: list[tuple[str, Span]]) -> None:
    """Makes one report of a call count, with the fullest usage: the one in an agent's run, else the outermost."""
    trace_id, chosen = max(group, key=_standing)
    for _, span in group:
        span.pooled = None
        span.repeat_of = None if span is chosen else (trace_id, chosen.report.span_id)
    if len(group) > 1:
        reports = [span.report for _, span in group]
        usages = [report.usage for report in reports if report.usage]
        chosen.pooled = Pooled(
            fullest(usages) if usages else None,
            max((report.model for report in reports if report.model), key=lambda m: (len(m), m), default=None),
            max((report.reported_cost for report in reports if report.reported_cost is not None), default=None),
        )


def _standing(member: tuple[str, Span]) -> tuple[object, ...]:
    trace_id, span = member
    report = span.report
    return report.task is not None, report.parent_id is not None, span.duration_us, trace_id, report.span_id
