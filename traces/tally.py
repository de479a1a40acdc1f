"""What a trace contributes to the rollups, as a pure function of its spans.

The tally is stored with its trace and leaves out the run's start, agent and status, which late spans can change. Moving
a run's totals then costs the size of its tally, not of its trace.
"""

from collections import defaultdict
from collections.abc import Iterator
from enum import IntEnum
from typing import NamedTuple

import msgspec

from traces import measures as m
from traces import shape
from traces.clock import MINUTE, microseconds
from traces.measures import Counts, Histogram, bin_of
from traces.models import Trace
from traces.spans import Span
from traces.text import fingerprint

# Longer paths are told apart by their first steps only: each would otherwise be a path of its own.
MAX_PATH_STEPS = 40


class Dimension(IntEnum):
    """What a rollup is about. Spend counts when its call ends, and all else when its run starts."""

    RUN = 1  # key: status
    NODE = 2  # key: node
    EDGE = 3  # key: source, detail: target
    PATH = 4  # key: the path's id, detail: its steps as JSON; ended runs only
    ENDING = 5  # key: last node, detail: status; ended runs only
    TOOL = 6  # key: tool
    CALL = 7  # key: model, detail: node
    USER = 8  # key: user; runs and spend alike, over all agents


RUN, NODE, EDGE, PATH, ENDING, TOOL, CALL, USER = map(int, Dimension)
_DURATION, _FIRST_TOKEN = int(Histogram.DURATION), int(Histogram.FIRST_TOKEN)

# Dimension, key, detail and, for spend, the minute in epoch seconds.
Tally = dict[tuple[int, str, str, int], Counts]
WHOLE_RUN = (RUN, "", "", 0)


class Name(NamedTuple):
    dimension: int
    agent: str
    version: str
    key: str
    detail: str


def count(spans: list[Span], ended_as: str | None = None) -> Tally:
    """The spans must be resolved and in start order. Without an ended run's status, it is a plain sum over them."""
    tally: Tally = defaultdict(lambda: defaultdict(int))
    run = tally[WHOLE_RUN]
    run[m.SPANS] = len(spans)
    for span in spans:
        report = span.report
        if span.counted:
            count_call(tally[call_key(span)], span)
        elif report.kind == "tool":
            _count_span(tally[TOOL, report.name or "", "", 0], span)
            if report.outcome == "error":
                run[m.TOOL_ERRORS] += 1
    graphs = shape.invocations(spans)
    for span in (span for steps in graphs for step in steps for span in step):
        _count_span(tally[NODE, span.node or "", "", 0], span)
        run[m.STEPS] += 1
    for (source, target), taken in shape.edges(spans, graphs).items():
        tally[EDGE, source, target, 0][m.COUNT] = taken
    if ended_as and (steps := shape.top_steps(graphs)):
        _count_way(tally, steps, ended_as)
    return tally


def _count_way(tally: Tally, steps: list[list[str]], status: str) -> None:
    shown = steps if len(steps) <= MAX_PATH_STEPS else [*steps[:MAX_PATH_STEPS], ["…"]]
    described = msgspec.json.encode(shown).decode()
    tally[PATH, f"{fingerprint(described):016x}", described, 0] = {m.COUNT: 1, m.ERRORS: int(status == "error")}
    tally[ENDING, steps[-1][-1], status, 0] = {m.COUNT: 1}


def _count_span(counts: Counts, span: Span) -> None:
    counts[m.COUNT] += 1
    if span.report.outcome == "error":
        counts[m.ERRORS] += 1
    if (duration := span.duration_us) is not None:
        counts[bin_of(_DURATION, duration)] += 1


def call_key(span: Span) -> tuple[int, str, str, int]:
    return CALL, span.model or "", span.node or "", (span.report.ended_us or 0) // MINUTE * 60


def count_call(counts: Counts, span: Span) -> None:
    _count_span(counts, span)
    counts[m.CALLS] += 1
    if first_token := span.report.first_token_us:
        counts[bin_of(_FIRST_TOKEN, first_token - span.started_us)] += 1
    if usage := span.billed:
        counts[m.INPUT] += usage.input
        counts[m.OUTPUT] += usage.output
        counts[m.CACHE_READ] += usage.cache_read
        counts[m.CACHE_WRITE] += usage.cache_write
        counts[m.REASONING] += usage.reasoning
    else:
        counts[m.WITHOUT_USAGE] += 1
    if span.cost is None:
        counts[m.UNPRICED] += 1
    else:
        counts[m.COST] += span.cost
        counts[m.SAVED] += span.saved


def add(total: Tally, part: Tally, sign: int) -> None:
    for key, counts in part.items():
        merged = total.setdefault(key, {})
        m.add(merged, counts, sign)
        if not any(merged.values()):
            del total[key]


def spend_of(counts: Counts) -> Counts:
    return {slot: value for slot, value in counts.items() if m.CALLS <= slot <= m.WITHOUT_USAGE}


def facts(trace: Trace, tally: Tally) -> Iterator[tuple[Name, int, Counts]]:
    """Each rollup that a run adds to, with the minute in which it counts."""
    if trace.hidden:
        return
    agent, version = trace.agent, trace.graph_version or ""
    started = microseconds(trace.started_at) // MINUTE * 60
    user = Name(USER, "", "", trace.user_id, "") if trace.user_id else None
    for (dimension, key, detail, minute), counts in tally.items():
        if dimension == RUN:
            run = {**counts, m.COUNT: 1, m.ERRORS: int(trace.status == "error")}
            if user:
                yield user, started, run
            yield Name(RUN, agent, version, trace.status, ""), started, run | _run_bins(trace)
            continue
        yield Name(dimension, agent, version, key, detail), minute or started, counts
        if user and dimension == CALL:
            yield user, minute, spend_of(counts)


def _run_bins(trace: Trace) -> Counts:
    if trace.duration_us is None:
        return {}
    bins = [bin_of(_DURATION, trace.duration_us), bin_of(Histogram.STEPS, trace.steps)]
    if trace.tokens is not None:
        bins.append(bin_of(Histogram.TOKENS, trace.tokens))
    if trace.cost is not None:
        bins.append(bin_of(Histogram.COST, trace.cost))
    return dict.fromkeys(bins, 1)
