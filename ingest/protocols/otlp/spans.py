"""What both encodings do with a span once its fields are out."""

from typing import Any

from ingest.conventions.span import OtelSpan
from ingest.conventions.translate import translate
from ingest.conventions.values import as_label
from ingest.protocols.limits import MAX_TIME_US
from traces import jsontext
from traces.records import Content, Event, Report

TOO_DEEP = "[cut by Wakeline: nested too deeply]"
# A resource is sent once and copied to each root, so its size would multiply.
MAX_RESOURCE_BYTES = 4096
_REMOTE_PARENT = 0x300
_KINDS = {2: "server", 3: "client", 4: "producer", 5: "consumer"}
# The sources that stand for other protocols, whose spans are sent as they start and may have longer ids.
_OTHER_SOURCES = ("wakeline", "langsmith")


def source_of(scope_name: str | None) -> str:
    name = as_label(scope_name) or "otlp"
    return f"{name} over otlp" if name in _OTHER_SOURCES else name


class Origin:
    """The process and the instrumentation that a group of spans came from."""

    def __init__(self, resource: dict[str, Any], warnings: list[str]) -> None:
        service = as_label(resource.get("service.name"))
        named = service and not service.startswith("unknown_service")
        self.service = service if named else as_label(resource.get("openinference.project.name")) or service
        self.scope = "otlp"
        self.warnings = warnings
        self.resource: dict[str, Any] = {}
        room = MAX_RESOURCE_BYTES
        for key, value in resource.items():
            if (size := len(key) + len(jsontext.encode(value))) <= room:
                self.resource[key] = value
                room -= size

    def event(
        self,
        trace_id: str,
        span_id: str,
        parent_id: str | None,
        start_ns: int,
        end_ns: int,
        kind: int,
        flags: int,
        span: OtelSpan,
    ) -> Event:
        """The ids are checked already."""
        report = Report(span_id, parent_id)
        report.source, report.service = self.scope, self.service
        if parent_id and flags & _REMOTE_PARENT == _REMOTE_PARENT:
            report.entry = True
        started_us, ended_us = (start_ns or end_ns) // 1000, end_ns // 1000
        if not (0 <= started_us <= MAX_TIME_US and (start_ns or end_ns)):
            raise ValueError("`startTimeUnixNano` is missing, or not between 1970 and 2100")
        if not started_us <= ended_us <= MAX_TIME_US:
            self.warnings.append(f"Span {report.span_id}: `endTimeUnixNano` was out of range and was set to its start.")
            ended_us = started_us
        report.started_us, report.ended_us = started_us, ended_us
        if kind in _KINDS:
            span.attributes["otel.span.kind"] = _KINDS[kind]
        if self.resource and (report.entry or not report.parent_id):
            span.attributes["otel.resource"] = self.resource
        content = Content()
        translate(span, report, content)
        return Event(trace_id, report, content)
