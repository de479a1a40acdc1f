"""A run that has gone quiet: either a step hangs in a living process, or the process is gone."""

from collections.abc import Iterator

from insights.findings import words
from insights.findings.case import Case, Observation
from insights.findings.kinds import Kind
from traces.clock import SECOND, microseconds
from traces.runs import Run
from traces.spans import Span

MIN_STUCK_US = 10 * SECOND
# With no history. A reasoning model can rightly think for minutes.
STUCK_US, STUCK_MODEL_US = 60 * SECOND, 300 * SECOND
# Heartbeats are noted every few seconds. After a longer gap the process may be dead.
ALIVE_US = 8 * SECOND


def _innermost_open(case: Case) -> Iterator[tuple[Span, int]]:
    """Open spans that wait on no open child, each with the time of the last thing that happened in it."""
    spans = case.run.spans
    last_event = {span.report.span_id: span.started_us for span in spans if span.report.ended_us is None}
    waiting = {span.report.parent_id for span in spans if span.report.ended_us is None}
    for span in spans:
        if (parent := span.report.parent_id) in last_event:
            last_event[parent] = max(last_event[parent], span.report.ended_us or 0)
    return ((case.run.by_id[span_id], at) for span_id, at in last_event.items() if span_id not in waiting)


def _name(span: Span) -> str:
    if span.is_node:
        return f"node {span.node}"
    if span.report.kind == "model":
        return f"the call to {span.report.model or span.report.name}{words.place(span)}"
    return f"{'tool ' if span.report.kind == 'tool' else ''}{span.report.name}{words.place(span)}"


def stuck(case: Case) -> Iterator[Observation]:
    trace = case.trace
    if trace.status != "running" or (trace.stoppable and case.now_us - microseconds(trace.heard_at) > ALIVE_US):
        return
    for span, last_event_us in _innermost_open(case):
        if span.node is None and span.report.kind not in ("model", "tool", "retriever", "embedding"):
            continue  # an app's own span may stay open for a whole session
        norm = case.norms.node_durations.get(span.node or "")
        patience = STUCK_MODEL_US if span.report.kind == "model" else STUCK_US
        quiet = case.now_us - last_event_us
        if quiet > (max(norm.limit(8, 3), MIN_STUCK_US) if norm else patience):
            usual = f", where the node usually takes {words.duration(norm.median)}" if norm else ""
            process = (
                "Its process is alive and still sends heartbeats."
                if trace.stoppable
                else "Its client sends no heartbeat, so the process may instead have died."
            )
            message = f"Nothing happened in {_name(span)} for {words.duration(quiet)}{usual}. {process}"
            yield Observation(Kind.STUCK, span, message, subject=span.node or "")


def dead_process(case: Case) -> Iterator[Observation]:
    if case.trace.status == "incomplete" and case.trace.stoppable:
        span, _ = max(_innermost_open(case), key=lambda found: found[1], default=(case.run.spans[-1], 0))
        message = f"The heartbeats stopped during {_name(span)}: the process died, froze or lost its network."
        yield Observation(Kind.DEAD_PROCESS, span, message)


def is_disproved(kind: str, span_id: str, run: Run) -> bool:
    """A lost network looks like a death, and a backlog or a slow clock like a stuck step, until more is heard."""
    if kind == Kind.STUCK:
        duration_us = run.by_id[span_id].duration_us
        return duration_us is not None and duration_us < MIN_STUCK_US
    return kind == Kind.DEAD_PROCESS and run.trace.status != "incomplete"
