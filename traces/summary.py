"""Fills a trace's row from its spans."""

from collections.abc import Iterable
from typing import Any

from traces import measures as m
from traces.clock import microseconds, moment
from traces.models import Trace
from traces.records import Report
from traces.spans import OUTCOMES, Span, is_root
from traces.tally import CALL, WHOLE_RUN, Tally

# Lists show these, so they must stay small; a span's own attributes are kept whole.
MAX_TAGS = 50
MAX_METADATA = 50
MAX_BIGINT = 2**63 - 1

UNNAMED_GRAPH = "LangGraph"


def describe(trace: Trace, spans: list[Span]) -> None:
    """From all of the trace's spans, in start order."""
    reports = [span.report for span in spans]
    trace.hidden = all(span.repeat_of or span.report.setup for span in spans)
    if not spans:
        return
    tops = [report for report in reports if is_root(report) or report.entry]
    graph_ids = {span.report.parent_id for span in spans if span.is_node and span.report.scope is None}
    graphs = [report for report in reports if report.span_id in graph_ids]
    # The graph knows the run best, then the outermost spans, then whichever span says so first.
    voices = [*graphs, *tops, *reports]
    trace.started_at = moment(spans[0].started_us)
    trace.service = _first(report.service for report in voices)
    trace.thread_id = _first(report.thread_id for report in voices)
    trace.user_id = _first(report.user_id for report in voices)
    trace.graph_version = _first(report.graph_version for report in voices)
    trace.head.question = _first(report.question for report in voices)
    trace.resumed = any(report.resumed for report in graphs[:1] + tops)
    own_name = _first(report.name for report in graphs + tops if report.name != UNNAMED_GRAPH)
    trace.agent = _first(report.agent for report in voices) or own_name or trace.service or "unnamed"
    trace.name = _first(report.name for report in tops + graphs) or trace.agent
    trace.head.tags = sorted({tag for report in reports if report.tags for tag in report.tags})[:MAX_TAGS]
    metadata = {key: value for report in reversed(voices) if report.metadata for key, value in report.metadata}
    trace.head.metadata = dict(sorted(metadata.items())[:MAX_METADATA])
    sources = {report.source for report in reports}
    trace.stoppable = "wakeline" in sources
    trace.live_steps = trace.stoppable or "langsmith" in sources
    _describe_ending(trace, spans, tops, graphs)
    locate(trace, spans)


def _first(values: Iterable[Any]) -> Any:
    return next(filter(None, values), None)


def _describe_ending(trace: Trace, spans: list[Span], tops: list[Report], graphs: list[Report]) -> None:
    if not tops or any(report.ended_us is None for report in tops):
        trace.status, trace.duration_us, trace.head.answer, trace.message = "running", None, None, None
        return
    # An app's own span may end well although its graph did not, and a graph's although a node waits for a person.
    deciding = [*_waiting(spans), *graphs[-1:], *tops]
    gravest = max(deciding, key=lambda report: OUTCOMES.index(report.outcome or "ok"))
    trace.status = gravest.outcome or "ok"
    trace.message = _first(report.message for report in deciding if report.outcome == trace.status)
    ended_us = max(report.ended_us or 0 for report in tops)
    trace.duration_us = max(ended_us - microseconds(trace.started_at), 0)
    latest_first = (span.report for span in reversed(spans))
    trace.head.answer = _first(report.answer for report in [*graphs[-1:], *tops, *latest_first])


def _waiting(spans: list[Span]) -> list[Report]:
    """Nodes that were interrupted, and not run again within this trace."""
    last_attempts = {span.report.task: span.report for span in spans if span.is_node}
    return [report for report in last_attempts.values() if report.outcome == "interrupted"]


def locate(trace: Trace, spans: list[Span]) -> None:
    """Sets the node that the run is in: the latest that is open or waiting, else the latest."""
    nodes = [span for span in reversed(spans) if span.is_node]
    unfinished = (None, "interrupted") if trace.status != "ok" else ()
    latest = _first(span for span in nodes if span.report.outcome in unfinished) or _first(nodes)
    trace.current_node = latest.node if latest else None


def total(trace: Trace, tally: Tally) -> None:
    """Sets the row's sums."""
    sums = dict(tally.get(WHOLE_RUN, {}))
    models = set()
    for (dimension, model, _, _), counts in tally.items():
        if dimension == CALL:
            m.add(sums, counts)
            models.add(model)
    trace.head.models = sorted(models - {""})[:MAX_TAGS]
    trace.span_count = sums.get(m.SPANS, 0)
    for slot in (m.STEPS, m.TOOL_ERRORS, *range(m.CALLS, m.COST), m.UNPRICED, m.WITHOUT_USAGE):
        setattr(trace, m.SUMS[slot], sums.get(slot, 0))
    calls = trace.model_calls
    trace.tokens = None if 0 < calls == trace.calls_without_usage else trace.input_tokens + trace.output_tokens
    trace.cost = None if 0 < calls == trace.unpriced_calls else min(sums.get(m.COST, 0), MAX_BIGINT)
