"""Says the same spans in every protocol."""

import json
import secrets
from dataclasses import dataclass, field
from datetime import UTC, datetime
from uuid import UUID

from google.protobuf.json_format import ParseDict
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

T0_MS = 1_785_758_400_000  # noon on 3 August 2026
JSON = {"content-type": "application/json"}
PROTOBUF = {"content-type": "application/x-protobuf"}


def new_id(digits=32):
    return secrets.token_hex(digits // 2)


@dataclass
class Sent:
    """A span. Its input is JSON text, so that a test decides every byte of it."""

    trace_id: str
    name: str = "step"
    parent: Sent | None = None
    input: str | None = None
    error: str | None = None
    start_ms: int = T0_MS
    end_ms: int = T0_MS + 1000
    attributes: dict = field(default_factory=dict)
    run: dict = field(default_factory=dict)  # more of a LangSmith run
    event: dict = field(default_factory=dict)  # more of a Wakeline event
    id: str | None = field(default_factory=new_id)

    def child(self, name="step", **fields):
        return Sent(self.trace_id, name, self, **fields)


def dumps(value, input=None):
    return json.dumps(value).replace('"@input"', input or "null")


def any_value(value):
    if isinstance(value, dict):
        return value  # already in OTLP's form
    if isinstance(value, list):
        return {"arrayValue": {"values": list(map(any_value, value))}}
    return {{str: "stringValue", bool: "boolValue", int: "intValue", float: "doubleValue"}[type(value)]: value}


def key_values(attributes):
    return [{"key": key} | ({} if value is None else {"value": any_value(value)}) for key, value in attributes.items()]


def otlp_span(span):
    attributes = span.attributes | ({"input.value": span.input} if span.input else {})
    return {
        "traceId": span.trace_id,
        "spanId": (span.id or "")[:16],
        "parentSpanId": span.parent.id[:16] if span.parent else "",
        "name": span.name,
        "startTimeUnixNano": str(span.start_ms * 10**6),
        "endTimeUnixNano": str(min(span.end_ms * 10**6, 2**64 - 1)),
        "attributes": key_values(attributes),
        "status": {"code": 2, "message": span.error} if span.error else {},
    }


def otlp_request(spans):
    resource = {"attributes": key_values({"service.name": "shop"})}
    return {"resourceSpans": [{"resource": resource, "scopeSpans": [{"scope": {"name": "test"}, "spans": spans}]}]}


def protobuf_of(spans):
    """Protobuf won't write a lone surrogate, so three letters keep its place until the bytes are made."""
    text = json.dumps(spans, ensure_ascii=False).replace("\ud800", "@@@").replace(": Infinity", ': "Infinity"')
    request = ExportTraceServiceRequest()
    ParseDict(otlp_request([]), request)
    for sent in json.loads(text):
        ids = {name: bytes.fromhex(sent.pop(name)) for name in ("traceId", "spanId", "parentSpanId")}
        span = ParseDict(sent, request.resource_spans[0].scope_spans[0].spans.add())
        span.trace_id, span.span_id, span.parent_span_id = ids.values()
    return request.SerializeToString().replace(b"@@@", b"\xed\xa0\x80")


def otlp_protobuf(spans):
    return "/v1/traces", protobuf_of(list(map(otlp_span, spans))), PROTOBUF


def otlp_json(spans):
    return "/v1/traces", json.dumps(otlp_request(list(map(otlp_span, spans)))).encode(), JSON


def wakeline_events(spans):
    events = [
        dumps(
            {
                "type": "end",
                "trace_id": span.trace_id,
                "span_id": span.id,
                "parent_id": span.parent and span.parent.id,
                "name": span.name,
                "started_at": span.start_ms * 1000,
                "ended_at": span.end_ms * 1000,
                "error": span.error,
                "input": "@input",
                "attributes": span.attributes,
            }
            | span.event,
            span.input,
        )
        for span in spans
    ]
    return "/v1/events", f'{{"events": [{",".join(events)}]}}'.encode(), JSON


def langsmith_run(span):
    return {
        "id": span.id and str(UUID(span.id)),
        "trace_id": str(UUID(span.trace_id)),
        "parent_run_id": span.parent and str(UUID(span.parent.id)),
        "name": span.name,
        "run_type": "chain",
        "start_time": datetime.fromtimestamp(span.start_ms / 1000, UTC).isoformat(),
        "end_time": span.end_ms,
        "error": span.error,
        "extra": span.attributes,
    } | span.run


def langsmith_batch(spans):
    runs = [dumps(langsmith_run(span) | {"inputs": "@input"}, span.input) for span in spans]
    return "/runs/batch", f'{{"post": [{",".join(runs)}]}}'.encode(), JSON


def multipart(parts):
    head = '--edge\r\nContent-Disposition: form-data; name="{}"\r\nContent-Type: application/json\r\n\r\n'
    body = "".join(f"{head.format(name)}{text}\r\n" for name, text in parts) + "--edge--\r\n"
    return "/runs/multipart", body.encode(), {"content-type": "multipart/form-data; boundary=edge"}


def langsmith_multipart(spans):
    parts = []
    for span in spans:
        run = langsmith_run(span)
        name = f"post.{run['id'] or ''}"
        bulky = {key: json.dumps(run.pop(key)) for key in ("extra", "outputs", "error") if run.get(key)}
        bulky |= {"inputs": span.input} if span.input else {}
        parts += [(name, json.dumps(run)), *((f"{name}.{key}", text) for key, text in bulky.items())]
    return multipart(parts)


OTLP = [otlp_protobuf, otlp_json]
LANGSMITH = [langsmith_batch, langsmith_multipart]
ROUTES = [wakeline_events, *OTLP, *LANGSMITH]


def post(project, request):
    path, body, headers = request
    reply = project.http.post(path, content=body, headers=headers)
    assert reply.is_success, reply.text
    return reply


def named(trace, name):
    found = [span for span in trace["spans"] if span["name"] == name]
    assert len(found) == 1, trace["spans"]
    return found[0]
