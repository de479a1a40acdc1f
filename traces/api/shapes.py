"""Traces, spans and scores as the API and exports give them."""

from datetime import datetime, timedelta
from typing import Any, Literal

from msgspec import Struct

from traces import values
from traces.clock import moment
from traces.measures import Sums
from traces.models import Head, Score, Trace
from traces.prices import dollars
from traces.records import Content
from traces.spans import Span

Status = Literal["running", "ok", "error", "interrupted", "cancelled", "stopped", "incomplete"]
SpanKind = Literal["agent", "node", "model", "tool", "retriever", "embedding", "other"]


class UsageOut(Struct, gc=False):
    """Tokens are null where there were calls and none gave its usage, and cost where none has a price."""

    model_calls: int
    input_tokens: int | None
    cache_read_tokens: int | None
    cache_write_tokens: int | None
    output_tokens: int | None
    reasoning_tokens: int | None
    cost_usd: str | None
    unpriced_calls: int
    calls_without_usage: int


Tokens = tuple[int | None, int | None, int | None, int | None, int | None]
UsageValues = tuple[int, *Tokens, str | None, int, int]  # those of `UsageOut`, in its order

_UNKNOWN: Tokens = (None, None, None, None, None)


def usage_of(sums: Trace | Sums) -> UsageValues:
    calls = sums.model_calls
    tokens = _UNKNOWN
    if not 0 < calls == sums.calls_without_usage:
        tokens = (
            sums.input_tokens,
            sums.cache_read_tokens,
            sums.cache_write_tokens,
            sums.output_tokens,
            sums.reasoning_tokens,
        )
    return calls, *tokens, cost_of(sums.cost, calls, sums.unpriced_calls), sums.unpriced_calls, sums.calls_without_usage


def cost_of(picodollars: int | None, calls: int, unpriced_calls: int) -> str | None:
    return None if picodollars is None or 0 < calls == unpriced_calls else dollars(picodollars)


def milliseconds(microseconds: float | None) -> float | None:
    return None if microseconds is None else round(microseconds) / 1000


class TraceOut(UsageOut):
    id: str
    name: str
    agent: str
    status: Status
    thread_id: str | None
    user_id: str | None
    started_at: datetime
    ended_at: datetime | None
    duration_ms: float | None
    span_count: int
    steps: int
    tool_errors: int
    question: str | None
    answer: str | None
    message: str | None
    current_node: str | None
    live_steps: bool
    stoppable: bool
    resumed: bool
    models: list[str]
    tags: list[str]
    metadata: dict[str, str]
    service: str | None
    graph_version: str | None
    version: int


_AS_STORED = [name for name in TraceOut.__struct_fields__[len(UsageOut.__struct_fields__) :] if hasattr(Trace, name)]
_IN_THE_HEAD = [name for name in TraceOut.__struct_fields__ if name in Head.__struct_fields__]


def trace_out(trace: Trace) -> TraceOut:
    duration = trace.duration_us
    fields: dict[str, Any] = {name: getattr(trace, name) for name in _AS_STORED}
    fields |= {name: getattr(trace.head, name) for name in _IN_THE_HEAD}
    fields["id"] = trace.trace_id.hex
    fields["ended_at"] = None if duration is None else trace.started_at + timedelta(microseconds=duration)
    fields["duration_ms"] = milliseconds(duration)
    return TraceOut(*usage_of(trace), **fields)


class RepeatOut(Struct):
    trace_id: str
    span_id: str


class SpanOut(UsageOut):
    """Only a span that counts as a model call has usage, so a trace's spans add up to the trace."""

    id: str
    parent_id: str | None
    name: str
    kind: SpanKind
    node: str | None
    step: int | None
    status: Status
    started_at: datetime
    duration_ms: float | None
    first_token_ms: float | None
    model: str | None
    message: str | None
    service: str | None
    repeat_of: RepeatOut | None
    input_bytes: int | None
    output_bytes: int | None


_NO_CALL = (0, 0, 0, 0, 0, 0, "0", 0, 0)


def span_values(span: Span, trace: Trace) -> tuple[Any, ...]:
    """Those of `SpanOut`, in its order. Naming them would take longer than finding them."""
    report = span.report
    usage: UsageValues = _NO_CALL
    if span.counted:
        billed, cost = span.billed, None if span.cost is None else dollars(span.cost)
        tokens = (
            (billed.input, billed.cache_read, billed.cache_write, billed.output, billed.reasoning)
            if billed
            else _UNKNOWN
        )
        usage = (1, *tokens, cost, int(cost is None), int(billed is None))
    return (
        *usage,
        report.span_id,
        report.parent_id,
        report.name or "unnamed",
        "node" if span.is_node else report.kind or "other",
        span.node,
        report.step,
        report.outcome or ("running" if trace.status == "running" else "incomplete"),
        moment(span.started_us),
        milliseconds(span.duration_us),
        milliseconds(max(report.first_token_us - span.started_us, 0)) if report.first_token_us else None,
        span.model or report.model,
        report.message,
        report.service,
        RepeatOut(*span.repeat_of) if span.repeat_of else None,
        report.input_bytes,
        report.output_bytes,
    )


def content_values(content: Content) -> tuple[Any, ...]:
    """The input, output, attributes and error."""
    as_json = values.as_json
    return as_json(content.input), as_json(content.output), as_json(content.attributes or b"{}"), as_json(content.error)


class ScoreOut(Struct):
    id: str
    trace_id: str
    span_id: str | None
    name: str
    value: bool | float | str | None
    text: str | None
    comment: str | None
    author: str | None
    created_at: datetime


def score_out(score: Score) -> ScoreOut:
    value = score.text if score.number is None else bool(score.number) if score.is_boolean else score.number
    return ScoreOut(
        score.score_id.hex,
        score.trace_id.hex,
        score.span_id,
        score.name,
        value,
        score.text,
        score.comment,
        score.author,
        score.created_at,
    )
