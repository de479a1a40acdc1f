import math
from collections.abc import Sequence
from functools import cache, partial
from typing import Any

from google.protobuf import descriptor_pb2, descriptor_pool, message_factory
from google.protobuf.message import DecodeError, Message
from opentelemetry.proto.collector.trace.v1 import trace_service_pb2
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest
from opentelemetry.proto.common.v1 import common_pb2
from opentelemetry.proto.common.v1.common_pb2 import AnyValue, KeyValue
from opentelemetry.proto.resource.v1 import resource_pb2
from opentelemetry.proto.trace.v1 import trace_pb2

from ingest.conventions.span import OtelSpan, SpanEvent
from ingest.protocols import batches
from ingest.protocols.errors import Refused
from ingest.protocols.fields import binary_id
from ingest.protocols.limits import MAX_NESTING
from ingest.protocols.otlp.spans import TOO_DEEP, Origin, source_of
from traces.records import Delivery, Event

# The tags that open a resource, a scope, a span, and a span's attribute, event or link.
_TAGS = b"\x0a\x12\x1a\x4a\x5a\x6a"
_Field = descriptor_pb2.FieldDescriptorProto


def decode(body: bytes) -> Delivery:
    batches.check_values(body, _TAGS)
    resources = _parse(body).resource_spans
    batches.check_count(sum(len(scope.spans) or 1 for group in resources for scope in group.scope_spans))
    batches.check_count(len(resources))
    delivery = Delivery()
    for r, group in enumerate(resources):
        origin = Origin(_attributes(group.resource.attributes), delivery.warnings)
        for s, scope in enumerate(group.scope_spans):
            origin.scope = source_of(scope.scope.name)
            where = f"resourceSpans[{r}].scopeSpans[{s}].spans"
            batches.add_events(delivery, where, scope.spans, partial(_read_span, origin))
    return delivery


def _read_span(origin: Origin, sent: trace_pb2.Span) -> Event:
    status = sent.status
    span = OtelSpan(sent.name, _attributes(sent.attributes), status.code == 2, status.message)
    if events := sent.events:
        span.events = [SpanEvent(event.name, event.time_unix_nano, _attributes(event.attributes)) for event in events]
    if links := sent.links:
        span.attributes["otel.links"] = [
            {"trace_id": link.trace_id.hex(), "span_id": link.span_id.hex(), "attributes": _attributes(link.attributes)}
            for link in links
        ]
    span.dropped_attributes = sent.dropped_attributes_count
    parent_id = sent.parent_span_id
    return origin.event(
        binary_id(sent.trace_id, "traceId", 16),
        binary_id(sent.span_id, "spanId", 8),
        binary_id(parent_id, "parentSpanId", 8) if any(parent_id) else None,
        sent.start_time_unix_nano,
        sent.end_time_unix_nano,
        sent.kind,
        sent.flags,
        span,
    )


def _attributes(pairs: Sequence[KeyValue], depth: int = 0) -> dict[str, Any]:
    # Protobuf's lists have no iterator of their own, so a loop over one ends in raising IndexError. A slice is cheaper.
    return {pair.key: (value := pair.value).string_value or _value(value, depth) for pair in pairs[:]}


def _value(value: AnyValue, depth: int) -> Any:
    if number := value.int_value:
        return number
    field = value.WhichOneof("value")
    if field == "double_value":
        return _double(value.double_value)
    if field not in ("array_value", "kvlist_value"):
        return getattr(value, field) if field else None
    if depth >= MAX_NESTING:
        return TOO_DEEP
    if field == "array_value":
        return [_value(item, depth + 1) for item in value.array_value.values]
    return _attributes(value.kvlist_value.values, depth + 1)


def _double(number: float) -> float | str:
    """JSON has no NaN or infinity, so they are kept as text."""
    if math.isfinite(number):
        return number
    return "NaN" if math.isnan(number) else "Infinity" if number > 0 else "-Infinity"


def _parse(body: bytes) -> ExportTraceServiceRequest:
    try:
        try:
            return ExportTraceServiceRequest.FromString(body)
        except DecodeError:
            # One string that isn't UTF-8, such as a value cut in the middle of a letter, fails the whole request.
            request = _lenient_request().FromString(body)
            _mend_text(request)
            return ExportTraceServiceRequest.FromString(request.SerializeToString())
    except DecodeError:
        raise Refused(400, "The body is not an OTLP ExportTraceServiceRequest in protobuf.") from None


@cache
def _lenient_request() -> type[Message]:
    """The same schema as proto2, which hands over a broken string as bytes."""
    pool = descriptor_pool.DescriptorPool()
    for module in (common_pb2, resource_pb2, trace_pb2, trace_service_pb2):
        schema = descriptor_pb2.FileDescriptorProto.FromString(module.DESCRIPTOR.serialized_pb)
        schema.syntax = "proto2"
        pool.Add(schema)
    return message_factory.GetMessageClass(pool.FindMessageTypeByName(ExportTraceServiceRequest.DESCRIPTOR.full_name))


def _mend_text(message: Message) -> None:
    for field, value in message.ListFields():
        if field.type == _Field.TYPE_STRING and isinstance(value, bytes):
            setattr(message, field.name, value.decode(errors="replace"))
        elif field.type == _Field.TYPE_MESSAGE:
            for child in [value] if isinstance(value, Message) else value:
                _mend_text(child)
