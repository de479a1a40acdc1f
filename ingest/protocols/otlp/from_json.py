"""OTLP's JSON differs from protobuf's own: ids are hex. Any number may be a string, and any field null."""

from decimal import Decimal
from functools import partial
from typing import Any

from msgspec import Raw, Struct

from ingest.conventions.span import OtelSpan, SpanEvent
from ingest.protocols import batches
from ingest.protocols.errors import Refused
from ingest.protocols.fields import hex_id
from ingest.protocols.limits import MAX_NESTING
from ingest.protocols.otlp.spans import TOO_DEEP, Origin, source_of
from traces import jsontext
from traces.records import Delivery, Event

_KINDS = {"SPAN_KIND_SERVER": 2, "SPAN_KIND_CLIENT": 3, "SPAN_KIND_PRODUCER": 4, "SPAN_KIND_CONSUMER": 5}


class Wire(Struct, rename="camel", gc=False):
    pass


class Value(Wire):
    string_value: str | None = None
    bool_value: bool | None = None
    int_value: Any = None
    double_value: Any = None
    bytes_value: str | None = None
    array_value: Values | None = None
    kvlist_value: Pairs | None = None


class Pair(Wire):
    key: str | None = None
    value: Value | None = None


class Values(Wire):
    values: list[Value | None] | None = None


class Pairs(Wire):
    values: list[Pair] | None = None


class Attributed(Wire):
    attributes: list[Pair] | None = None


class TimedEvent(Attributed):
    name: str | None = None
    time_unix_nano: Any = None


class Link(Attributed):
    trace_id: str | None = None
    span_id: str | None = None


class Status(Wire):
    code: int | str | None = None
    message: str | None = None


class Span(Link):
    parent_span_id: str | None = None
    name: str | None = None
    kind: int | str | None = None
    flags: Any = None
    start_time_unix_nano: Any = None
    end_time_unix_nano: Any = None
    dropped_attributes_count: Any = None
    events: list[TimedEvent] | None = None
    links: list[Link] | None = None
    status: Status | None = None


class Scope(Wire):
    name: str | None = None


class ScopeSpans(Wire):
    scope: Scope | None = None
    spans: list[Raw] | None = None


class ResourceSpans(Wire):
    resource: Attributed | None = None
    scope_spans: list[ScopeSpans] | None = None


class Request(Struct):
    resourceSpans: list[ResourceSpans] | None = None
    resource_spans: Raw = Raw()


_request = jsontext.decoder(Request)
_span = jsontext.decoder(Span)


def decode(body: bytes) -> Delivery:
    request = batches.read_json(body, _request)
    if len(request.resource_spans) and not request.resourceSpans:  # or every span would vanish behind a 200
        raise Refused(400, "OTLP's JSON has camelCase names: send `resourceSpans`, not `resource_spans`.")
    resources = request.resourceSpans or []
    batches.check_count(sum(len(scope.spans or ()) or 1 for group in resources for scope in group.scope_spans or ()))
    batches.check_count(len(resources))
    delivery = Delivery()
    for r, group in enumerate(resources):
        origin = Origin(_attributes(group.resource.attributes if group.resource else None), delivery.warnings)
        for s, scope in enumerate(group.scope_spans or ()):
            origin.scope = source_of(scope.scope.name if scope.scope else None)
            where = f"resourceSpans[{r}].scopeSpans[{s}].spans"
            batches.add_events(delivery, where, scope.spans or (), partial(_read_span, origin))
    return delivery


def _read_span(origin: Origin, raw: Raw) -> Event:
    sent = jsontext.decode(raw, _span)
    status = sent.status or Status()
    failed = status.code in (2, "2", "STATUS_CODE_ERROR")
    span = OtelSpan(sent.name or "", _attributes(sent.attributes), failed, status.message or "")
    if sent.events:
        span.events = [
            SpanEvent(event.name or "", _whole(event.time_unix_nano, "timeUnixNano"), _attributes(event.attributes))
            for event in sent.events
        ]
    if sent.links:
        span.attributes["otel.links"] = [_link(link) for link in sent.links]
    span.dropped_attributes = _whole(sent.dropped_attributes_count, "droppedAttributesCount")
    parent_id = sent.parent_span_id
    return origin.event(
        hex_id(sent.trace_id, "traceId"),
        hex_id(sent.span_id, "spanId", (16,)),
        hex_id(parent_id, "parentSpanId", (16,)) if parent_id and parent_id.strip("0") else None,
        _whole(sent.start_time_unix_nano, "startTimeUnixNano"),
        _whole(sent.end_time_unix_nano, "endTimeUnixNano"),
        _KINDS.get(sent.kind, 0) if isinstance(sent.kind, str) else sent.kind or 0,
        _whole(sent.flags, "flags"),
        span,
    )


def _link(sent: Link) -> dict[str, Any]:
    trace_id, span_id = ((digits or "").lower() for digits in (sent.trace_id, sent.span_id))
    return {"trace_id": trace_id, "span_id": span_id, "attributes": _attributes(sent.attributes)}


def _whole(sent: Any, field: str) -> int:
    number = _number(sent or 0)
    if isinstance(number, int):
        return number
    raise ValueError(f"`{field}` must be a whole number")


def _number(sent: Any) -> Any:
    """An integer, as digits or with an exponent. What isn't one is kept as it came."""
    if isinstance(sent, str) and len(sent) <= 20 and sent.isdecimal():
        return int(sent)
    number = jsontext.parsed(sent)
    if isinstance(number, Decimal) and -(2**64) < number < 2**64 and number == int(number):
        return int(number)
    return number if isinstance(number, int) else sent


def _attributes(pairs: list[Pair] | None, depth: int = 0) -> dict[str, Any]:
    return {
        pair.key or "": (pair.value and pair.value.string_value) or _value(pair.value, depth) for pair in pairs or ()
    }


def _value(value: Value | None, depth: int) -> Any:
    if value is None:
        return None
    if value.int_value is not None:
        return _number(value.int_value)
    if value.double_value is not None:
        number = jsontext.parsed(value.double_value)
        return number if isinstance(number, (int, Decimal)) else value.double_value
    if (value.array_value or value.kvlist_value) and depth >= MAX_NESTING:
        return TOO_DEEP
    if value.array_value:
        return [_value(item, depth + 1) for item in value.array_value.values or ()]
    if value.kvlist_value:
        return _attributes(value.kvlist_value.values, depth + 1)
    if value.bool_value is not None:
        return value.bool_value
    return value.bytes_value if value.string_value is None else value.string_value
