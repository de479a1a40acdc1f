"""The same spans by each protocol: CPU to translate them, then spans a second from first request to rollups."""

import argparse
import json
import time
from collections.abc import Callable, Iterator
from datetime import UTC, datetime
from typing import Any
from uuid import UUID

from msgspec import Raw
from msgspec.json import encode

from benchmarks import otlp, traffic
from benchmarks.ingest import DAY, midnight
from benchmarks.prose import Prose
from benchmarks.stack import Stack, in_parallel, running
from benchmarks.traffic import Span
from ingest.protocols import events, langsmith, skywalking
from ingest.protocols import otlp as otlp_protocol
from traces.records import Delivery

REQUEST_SPANS = 256
JSON = "application/json"
# LangSmith's client sends this much about itself with every post and patch.
RUNTIME = {f"runtime_fact_{index}": "0.18.5" for index in range(10)}


def text(span: Span, key: str) -> str:
    return str(span.attributes[key])


def value(span: Span, side: str) -> Any:
    sent = text(span, f"{side}.value")
    return Raw(sent) if sent.startswith("{") else {"output": sent}


def usage(span: Span) -> dict[str, Any]:
    said = span.attributes
    return {"input_tokens": said["llm.token_count.prompt"], "output_tokens": said["llm.token_count.completion"]}


def as_protobuf(spans: list[Span]) -> bytes:
    return next(otlp.requests(spans, len(spans)))[1]


def as_otlp_json(spans: list[Span]) -> bytes:
    sent = [
        {
            "traceId": span.trace_id.hex(),
            "spanId": span.span_id.hex(),
            "parentSpanId": span.parent_id.hex(),
            "name": span.name,
            "startTimeUnixNano": str(span.start_ns),
            "endTimeUnixNano": str(span.end_ns),
            "status": {"code": 2 if span.failed else 1},
            "attributes": [
                {"key": key, "value": {"intValue" if isinstance(item, int) else "stringValue": item}}
                for key, item in span.attributes.items()
            ],
        }
        for span in spans
    ]
    return encode({"resourceSpans": [{"scopeSpans": [{"scope": {"name": "openinference"}, "spans": sent}]}]})


def as_events(spans: list[Span]) -> bytes:
    """A start and an end for each span, as for a slow step."""
    sent = []
    for span in spans:
        metadata, kind = json.loads(text(span, "metadata")), text(span, "openinference.span.kind")
        node = metadata.get("langgraph_node")
        same = {"trace_id": span.trace_id.hex(), "span_id": span.span_id.hex(), "node": node}
        start = {"type": "start", "started_at": span.start_ns // 1000, "name": span.name, "input": value(span, "input")}
        start |= {"parent_id": span.parent_id.hex(), "kind": {"LLM": "model", "TOOL": "tool"}.get(kind, "other")}
        if node:
            start |= {"step": metadata["langgraph_step"], "checkpoint_ns": metadata["langgraph_checkpoint_ns"]}
        else:
            start |= {"thread_id": metadata["thread_id"], "user_id": metadata["user_id"], "metadata": metadata}
        end = {"type": "end", "ended_at": span.end_ns // 1000, "output": value(span, "output")}
        end |= {"model": text(span, "llm.model_name"), "usage": usage(span)} if kind == "LLM" else {}
        sent += [same | start, same | end | {"status": "error" if span.failed else "ok"}]
    return encode({"events": sent})


def runs(spans: list[Span]) -> Iterator[tuple[str, dict[str, Any]]]:
    for span in spans:
        metadata, kind = json.loads(text(span, "metadata")), text(span, "openinference.span.kind")
        start, end = (datetime.fromtimestamp(ns / 1e9, UTC).isoformat() for ns in (span.start_ns, span.end_ns))
        run = {
            "id": UUID(bytes=span.span_id * 2),
            "trace_id": UUID(bytes=span.trace_id),
            "parent_run_id": UUID(bytes=span.parent_id * 2) if span.parent_id else None,
            "name": span.name,
            "run_type": kind.lower(),
            "session_name": "shop",
            "tags": ["seq:step:1"],
            "start_time": start,
            "events": [{"name": "start", "time": start}],
            "extra": {"metadata": metadata, "runtime": RUNTIME},
        }
        yield "post", run | {"inputs": value(span, "input"), "outputs": {}}
        if kind == "LLM":
            metadata = metadata | {"usage_metadata": usage(span), "ls_model_name": text(span, "llm.model_name")}
        ending = {
            "end_time": end,
            "outputs": value(span, "output"),
            "extra": {"metadata": metadata, "runtime": RUNTIME},
        }
        yield "patch", run | ending | ({"error": "ValueError('no')"} if span.failed else {})


def as_batch(spans: list[Span]) -> bytes:
    sent = list(runs(spans))
    return encode({wanted: [run for operation, run in sent if operation == wanted] for wanted in ("post", "patch")})


def as_multipart(spans: list[Span]) -> bytes:
    head = b'--%b\r\nContent-Disposition: form-data; name="%b"\r\nContent-Type: application/json\r\n\r\n%b\r\n'
    parts = []
    for operation, run in runs(spans):
        bulky = {f".{key}": run.pop(key) for key in ("inputs", "outputs", "events", "extra", "error") if key in run}
        for suffix, part in ({"": run} | bulky).items():
            parts.append(head % (b"b" * 32, f"{operation}.{run['id']}{suffix}".encode(), encode(part)))
    return b"".join(parts) + b"--%b--\r\n" % (b"b" * 32)


def as_segments(spans: list[Span]) -> bytes:
    """Each span is a segment of its own, which is the slowest way, with its attributes as tags."""
    segments = [
        {
            "traceId": span.trace_id.hex(),
            "traceSegmentId": span.span_id.hex(),
            "service": "shop",
            "spans": [
                {
                    "parentSpanId": -1,
                    "operationName": span.name,
                    "startTime": span.start_ns // 10**6,
                    "endTime": span.end_ns // 10**6,
                    "isError": span.failed,
                    "tags": [{"key": key, "value": str(item)} for key, item in span.attributes.items()],
                    "refs": [{"parentTraceSegmentId": span.parent_id.hex()}] if span.parent_id else [],
                }
            ],
        }
        for span in spans
    ]
    return encode(segments)


MULTIPART = "multipart/form-data; boundary=" + "b" * 32
PROTOCOLS: dict[str, tuple[str, str, Callable[[list[Span]], bytes], Callable[[bytes, str], Delivery]]] = {
    "OTLP protobuf": ("/v1/traces", otlp_protocol.PROTOBUF, as_protobuf, otlp_protocol.decode),
    "OTLP JSON": ("/v1/traces", JSON, as_otlp_json, otlp_protocol.decode),
    "Wakeline events": ("/v1/events", JSON, as_events, events.decode),
    "LangSmith multipart": ("/runs/multipart", MULTIPART, as_multipart, langsmith.decode_multipart),
    "LangSmith batch": ("/runs/batch", JSON, as_batch, langsmith.decode_batch),
    "SkyWalking": ("/v3/segments", JSON, as_segments, skywalking.decode),
}


def translation_seconds(name: str, bodies: list[bytes]) -> float:
    _, content_type, _, decode = PROTOCOLS[name]
    started = time.process_time()
    for body in bodies:
        if rejected := decode(body, content_type).rejected:
            raise RuntimeError(rejected[0])
    return time.process_time() - started


def ingest_seconds(stack: Stack, name: str, bodies: list[bytes], count: int) -> tuple[float, float]:
    """On the clock, and of the whole stack's CPU."""
    path, content_type, _, _ = PROTOCOLS[name]
    [project] = stack.projects(f"bench/p{time.time_ns()}")
    cpu, started = stack.cpu_seconds(), time.perf_counter()
    in_parallel(lambda body: project.send(path, body, {"content-type": content_type}), bodies)
    project.drain()
    seconds = time.perf_counter() - started, sum((stack.cpu_seconds() - cpu).values())
    if (stored := project.get("stats?series=false")["totals"]["spans"]) != count:
        raise RuntimeError(f"{count} spans were sent, and {stored} counted")
    return seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--spans", type=int, default=30_000)
    parser.add_argument("--no-server", action="store_true", help="time only the translation")
    options = parser.parse_args()
    spans = list(traffic.spans(Prose(1), "agents", 1, options.spans, midnight() - DAY, midnight()))
    count = len(spans)

    def requests(name: str) -> list[bytes]:
        return [PROTOCOLS[name][2](spans[at : at + REQUEST_SPANS]) for at in range(0, count, REQUEST_SPANS)]

    for name in PROTOCOLS:
        bodies = requests(name)
        seconds = min(translation_seconds(name, bodies) for _ in range(3))
        print(f"{name}: {sum(map(len, bodies)) / count:,.0f} B a span, translated in {seconds / count * 1e6:.1f} µs")
    if not options.no_server:
        with running() as stack:
            ingest_seconds(stack, "OTLP protobuf", requests("OTLP protobuf"), count)  # loads the prices, among others
            for name in PROTOCOLS:
                clock, cpu = ingest_seconds(stack, name, requests(name), count)
                print(f"{name}: {count / clock:,.0f} spans a second, {cpu / count * 1e6:.0f} µs of CPU a span")


if __name__ == "__main__":
    main()
