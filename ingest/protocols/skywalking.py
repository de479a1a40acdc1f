"""SkyWalking's HTTP trace protocol: one segment, which is a thread's share of a trace, or a list of them."""

from functools import partial
from typing import Any

from msgspec import Raw, Struct
from msgspec.json import Decoder

from ingest.conventions.span import OtelSpan, SpanEvent
from ingest.conventions.translate import translate
from ingest.conventions.values import as_label
from ingest.protocols import batches
from ingest.protocols.fields import derived_id, hex_id, time_us
from traces import jsontext
from traces.records import Content, Delivery, Event, Report
from traces.text import label

_MILLISECOND = 1000


class Wire(Struct, rename="camel", gc=False):
    """Agents that write through protobuf leave out zeros, and write 64-bit numbers as strings."""


class Tag(Wire):
    key: str = ""
    value: Any = None


class Log(Wire):
    time: int | str = 0
    data: list[Tag] | None = None


class Reference(Wire):
    parent_trace_segment_id: str = ""
    parent_span_id: int | str = 0


class Span(Wire):
    start_time: int | str
    end_time: int | str
    span_id: int | str = 0
    parent_span_id: int | str = 0
    operation_name: str = ""
    peer: str | None = None
    span_type: int | str | None = None
    span_layer: int | str | None = None
    component_id: int | None = None
    is_error: bool = False
    tags: list[Tag] | None = None
    logs: list[Log] | None = None
    refs: list[Reference] | None = None


class Segment(Wire):
    trace_id: str
    trace_segment_id: str
    spans: list[Raw]
    service: str | None = None
    service_instance: str | None = None


_segments: Decoder[Segment | list[Segment]] = Decoder(Segment | list[Segment])
_span = jsontext.decoder(Span)


def decode(body: bytes, content_type: str) -> Delivery:
    sent = batches.read_json(body, _segments)
    segments = sent if isinstance(sent, list) else [sent]
    batches.check_count(sum(len(segment.spans) or 1 for segment in segments))
    delivery = Delivery()
    for index, segment in enumerate(segments):
        segment.trace_id, segment.trace_segment_id = label(segment.trace_id), label(segment.trace_segment_id)
        read = partial(_read_span, segment, as_label(segment.service), as_label(segment.service_instance))
        batches.add_events(delivery, f"segments[{index}].spans", segment.spans, read)
    return delivery


def trace_id_for(trace_id: str) -> str:
    """Agents differ in the form of their ids. The SDK maps them in the same way to join a trace."""
    if not trace_id:
        raise ValueError("`traceId` is empty")
    try:
        return hex_id(trace_id, "traceId")
    except ValueError:
        return derived_id(trace_id.encode())


def span_id_for(segment_id: str, span_id: int | str) -> str:
    """A span's own id counts from 0 in each segment."""
    return derived_id(f"{segment_id}:{span_id}".encode(), 16)


def _read_span(segment: Segment, service: str | None, instance: str | None, raw: Raw) -> Event:
    sent = jsontext.decode(raw, _span)
    started_us = _time_us(sent.start_time, "startTime")
    report = Report(
        span_id=span_id_for(segment.trace_segment_id, sent.span_id),
        started_us=started_us,
        ended_us=max(_time_us(sent.end_time, "endTime"), started_us),
        source="skywalking",
        service=service,
    )
    if str(sent.parent_span_id) not in ("-1", str(sent.span_id)):
        report.parent_id = span_id_for(segment.trace_segment_id, sent.parent_span_id)
    elif sent.refs:
        report.parent_id = span_id_for(sent.refs[0].parent_trace_segment_id, sent.refs[0].parent_span_id)
        report.entry = True
    own = {
        "skywalking.trace_id": segment.trace_id,
        "skywalking.instance": instance,
        "skywalking.span_type": sent.span_type,
        "skywalking.layer": sent.span_layer,
        "skywalking.component_id": sent.component_id,
        "skywalking.peer": sent.peer,
    }
    span = OtelSpan(sent.operation_name, _tags(sent.tags) | {key: value for key, value in own.items() if value})
    span.failed = sent.is_error
    span.events = [SpanEvent("log", _time_us(log.time, "time") * 1000, _tags(log.data)) for log in sent.logs or ()]
    if sent.is_error:
        said = {key: value for event in span.events for key, value in event.attributes.items()}
        status = span.attributes.get("http.status_code")
        span.status_message = str(said.get("Traceback") or said.get("message") or (f"HTTP {status}" if status else ""))
    content = Content()
    translate(span, report, content)
    return Event(trace_id_for(segment.trace_id), report, content)


def _time_us(milliseconds: int | str, field: str) -> int:
    is_digits = isinstance(milliseconds, str) and milliseconds.isdecimal()
    return time_us(int(milliseconds) if is_digits else milliseconds, field, _MILLISECOND)


def _tags(tags: list[Tag] | None) -> dict[str, Any]:
    return {tag.key: tag.value for tag in tags or ()}
