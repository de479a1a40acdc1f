"""Wakeline's own protocol, which docs/events.md describes."""

from functools import partial
from typing import Annotated, Any, Literal

from msgspec import Meta, Raw, Struct, structs

from ingest.conventions import langgraph
from ingest.conventions.previews import add_previews
from ingest.conventions.usage import make_usage
from ingest.conventions.values import as_label, as_picodollars
from ingest.protocols import batches
from ingest.protocols.errors import Refused
from ingest.protocols.fields import derived_id, hex_id, time_us
from ingest.protocols.limits import MAX_COST_USD, MAX_LABELS, MAX_TOKENS
from ingest.protocols.scores import make_score
from traces import jsontext
from traces.records import Content, Declaration, Delivery, Event, Kind, NodeLabel, Outcome, Report, ScoreReport
from traces.text import excerpt, label

# Drawn graphs stop being readable long before this.
MAX_GRAPH_PARTS = 10_000
_SPAN_ID = (16, 32)
_ABSENT = Raw()


class Body(Struct):
    service: str | None = None
    events: list[Raw] | None = None
    scores: list[Raw] | None = None
    graphs: list[Raw] | None = None
    alive: list[str] | None = None
    dropped: Annotated[int, Meta(ge=0, le=2**53)] | None = None
    brake: dict[str, Any] | None = None


class WireUsage(Struct, gc=False):
    input_tokens: Any = None
    output_tokens: Any = None
    cache_read_tokens: Any = None
    cache_write_tokens: Any = None
    cache_write_1h_tokens: Any = None
    reasoning_tokens: Any = None
    total_tokens: Any = None


class WireEvent(Struct, gc=False):
    type: Literal["start", "end"]
    trace_id: str
    span_id: str
    parent_id: str | None = None
    name: str | None = None
    kind: Kind | Literal["node"] | None = None
    started_at: str | int | None = None
    ended_at: str | int | None = None
    status: Outcome | None = None
    message: str | None = None
    error: str | None = None
    input: Raw = _ABSENT
    output: Raw = _ABSENT
    attributes: dict[str, Raw] | None = None
    entry: bool | None = None
    agent: str | None = None
    thread_id: str | int | None = None
    user_id: str | int | None = None
    tags: list[str] | None = None
    metadata: dict[str, Any] | None = None
    resumed: bool | None = None
    graph_version: str | None = None
    node: str | None = None
    step: int | None = None
    checkpoint_ns: str | None = None
    after: list[str] | None = None
    model: str | None = None
    provider: str | None = None
    response_id: str | None = None
    first_token_at: str | int | None = None
    cost_usd: Any = None
    usage: WireUsage | None = None


class WireScore(Struct):
    name: str
    id: str | None = None
    trace_id: str | None = None
    span_id: str | None = None
    value: bool | float | str | None = None
    comment: str | None = None
    created_at: str | int | None = None


_body = jsontext.decoder(Body)
_event = jsontext.decoder(WireEvent)
_score = jsontext.decoder(WireScore)
_declaration = jsontext.decoder(Declaration)


def decode(body: bytes, content_type: str) -> Delivery:
    """Reads JSON whatever the content type says, because curl's default says it is a form."""
    sent = batches.read_json(body, _body)
    if sent == Body():
        raise Refused(400, "The body has no `events`.")
    events, scores, graphs, alive = sent.events or [], sent.scores or [], sent.graphs or [], sent.alive or []
    batches.check_count(max(len(events), len(scores), len(graphs), len(alive)))
    delivery = Delivery(asks=sent.brake or {})
    batches.add_events(delivery, "events", events, partial(_read_event, as_label(sent.service), delivery.warnings))
    delivery.scores = batches.each(delivery, "scores", scores, _read_score)
    delivery.declarations = batches.each(delivery, "graphs", graphs, _read_declaration)
    delivery.alive = batches.each(delivery, "alive", alive, partial(hex_id, field="trace_id"))
    if sent.dropped:
        delivery.warnings.append(f"The sender dropped {sent.dropped:,} events that it could not hold or deliver.")
    return delivery


def _read_event(service: str | None, warnings: list[str], raw: Raw) -> Event:
    sent = jsontext.decode(raw, _event)
    report = Report(
        span_id=hex_id(sent.span_id, "span_id", _SPAN_ID),
        parent_id=hex_id(sent.parent_id, "parent_id", _SPAN_ID) if sent.parent_id else None,
        name=as_label(sent.name),
        kind="other" if sent.kind == "node" else sent.kind,
        entry=sent.entry,
        source="wakeline",
        service=service,
        agent=as_label(sent.agent),
        thread_id=as_label(sent.thread_id),
        user_id=as_label(sent.user_id),
        resumed=sent.resumed,
        graph_version=as_label(sent.graph_version),
        after=tuple(map(label, sent.after[:MAX_LABELS])) if sent.after else None,
        model=as_label(sent.model),
        provider=as_label(sent.provider),
        response_id=as_label(sent.response_id),
        reported_cost=as_picodollars(sent.cost_usd),
    )
    _read_times(sent, report)
    if sent.kind == "node":
        node = sent.node or sent.name or "node"
        langgraph.place(report, node, sent.checkpoint_ns or f"{node}:{report.span_id}", sent.step)
    else:
        langgraph.place(report, sent.node, sent.checkpoint_ns, sent.step)
    if sent.usage:
        counts = structs.astuple(sent.usage)
        report.usage = make_usage(*counts)
        if report.usage is None and any(counts):
            warnings.append(f"Span {report.span_id}: `usage` needs input or output tokens from 0 to {MAX_TOKENS:,}.")
    if sent.cost_usd is not None and report.reported_cost is None:
        warnings.append(f"Span {report.span_id}: `cost_usd` was left out; it must be from 0 to {MAX_COST_USD:,}.")
    attributes: dict[str, Any] = sent.attributes or {}
    if sent.tags:
        langgraph.add_tags(report, sent.tags)
    if sent.metadata:
        langgraph.add_metadata(report, sent.metadata)
        attributes.setdefault("metadata", sent.metadata)
    content = Content(
        input=bytes(sent.input) or None,
        output=bytes(sent.output) or None,
        attributes=jsontext.encode(attributes) if attributes else None,
        error=jsontext.encode(sent.error) if sent.error else None,
    )
    # A bare end doesn't say where it belongs, so it is read too, and the root's is the one that is shown.
    add_previews(report, content)
    return Event(hex_id(sent.trace_id, "trace_id"), report, content)


def _read_times(sent: WireEvent, report: Report) -> None:
    if sent.started_at is not None:
        report.started_us = time_us(sent.started_at, "started_at")
    elif sent.type == "start":
        raise ValueError("a start needs `started_at`")
    if sent.first_token_at is not None:
        report.first_token_us = time_us(sent.first_token_at, "first_token_at")
    if sent.type == "end":
        if sent.ended_at is None:
            raise ValueError("an end needs `ended_at`")
        report.ended_us = time_us(sent.ended_at, "ended_at")
        report.outcome = sent.status or ("error" if sent.error else "ok")
        report.message = excerpt(sent.message or sent.error or "") or None


def _read_score(raw: Raw) -> ScoreReport:
    sent = jsontext.decode(raw, _score)
    if sent.value is None and not sent.comment:
        raise ValueError("a score needs a `value` or a `comment`")
    value, text = (None, sent.value) if isinstance(sent.value, str) else (sent.value, None)
    return make_score(
        hex_id(sent.id, "id") if sent.id else derived_id(bytes(raw)),
        sent.name,
        hex_id(sent.trace_id, "trace_id") if sent.trace_id else None,
        hex_id(sent.span_id, "span_id", _SPAN_ID) if sent.span_id else None,
        value,
        text,
        sent.comment,
        sent.created_at,
    )


def _read_declaration(raw: Raw) -> Declaration:
    graph = jsontext.decode(raw, _declaration)
    if len(graph.nodes) + len(graph.edges) + len(graph.labels) > MAX_GRAPH_PARTS:
        raise ValueError(f"a graph may have {MAX_GRAPH_PARTS:,} nodes, edges and labels in all")
    limits = graph.limits
    if limits.cost_usd is not None and not limits.cost_usd.is_finite():
        raise ValueError("`limits.cost_usd` must be a finite number")
    if not all(0 <= limit <= 2**53 for limit in structs.astuple(limits) if limit is not None):
        raise ValueError("`limits` must be from 0 to 2^53")
    graph.agent, graph.version, graph.nodes = label(graph.agent), label(graph.version), list(map(label, graph.nodes))
    for edge in graph.edges:
        edge.source, edge.target = label(edge.source), label(edge.target)
    graph.labels = {label(node): NodeLabel(label(said.name), label(said.icon)) for node, said in graph.labels.items()}
    return graph
