"""Real requests, damaged at random. Whatever comes out is a refusal, or something that can be stored and shown."""

import json
import random
import re
from pathlib import Path

import msgspec
import pytest
from google.protobuf.json_format import MessageToDict
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

from ingest import conventions
from ingest.protocols import events, langsmith, otlp, skywalking
from ingest.protocols.errors import Refused
from ingest.protocols.langsmith.multipart import read_parts
from ingest.protocols.limits import MAX_TIME_US
from tests import traffic
from tests.protocols import routes
from tests.protocols.test_messages import CONVERSATIONS
from tests.support.spans import Run
from traces import values
from traces.messages import answer_of, question_of, read_messages
from traces.records import Report

ROUNDS = 600
NASTY = [
    *(None, True, 0, -1, 1.5, 2**63, -(10**40), 1e308, float("nan"), float("inf")),
    *("", " ", "\x00", "\ud800", "x" * 3000, "1e999999999999999999999", "NaN", "-5", "²", "{", '"', "[[]]", "null"),
    *("(Interrupt(value=", "ValueError(", "a:b|c", "join:", "0000-00-00", "0001-01-01T00:00:00+23:00", "9999-12-31"),
    *([], [[]], [None], [{}], ["user", None], {}, {"": {}}, {"role": []}, {"type": "constructor"}, {"type": "image"}),
]
# Every attribute that a convention names.
SOURCE = "".join(path.read_text(encoding="utf-8") for path in sorted(Path(conventions.__file__).parent.glob("*.py")))
KEYS = sorted({*re.findall(r'"([a-z_]+(?:\.\w+)+)"', SOURCE), "metadata", "events", "agent_name", "gen_ai.prompt.0"})


def damaged(value, rng):
    """A copy with one part replaced or removed, looking inside text that is JSON."""
    inner = values.parse(value.encode(errors="replace")) if isinstance(value, str) else None
    if isinstance(inner, dict | list) and rng.random() < 0.8:
        return json.dumps(damaged(inner, rng))
    if not isinstance(value, dict | list) or not value or rng.random() < 0.08:
        return rng.choice(NASTY)
    copy = value.copy()
    key = rng.choice(list(copy)) if isinstance(copy, dict) else rng.randrange(len(copy))
    if rng.random() < 0.1:
        del copy[key]
    else:
        copy[key] = damaged(copy[key], rng)
    return copy


def damaged_often(value, rng):
    for _ in range(rng.randint(1, 4)):
        value = damaged(value, rng)
    return value


def leaves(value):
    if isinstance(value, list | tuple | dict):
        for item in [*value, *value.values()] if isinstance(value, dict) else value:
            yield from leaves(item)
    else:
        yield value


def check(decode, body, content_type="application/json"):
    try:
        delivery = decode(body, content_type)
    except Refused as refusal:
        assert refusal.status in (400, 413, 415)
        otlp.refusal(refusal.message, otlp.PROTOBUF)
        return None
    reports = [event.report for event in delivery.events]
    assert msgspec.msgpack.decode(msgspec.msgpack.encode(reports), type=list[Report]) == reports
    stored = [reports, delivery.scores, delivery.declarations, delivery.rejected, delivery.warnings]
    for leaf in leaves(msgspec.to_builtins(stored)):
        assert not isinstance(leaf, str) or b"\0" not in leaf.encode()
        assert not isinstance(leaf, int) or abs(leaf) < 2**63
    for event in delivery.events:
        report = event.report
        assert re.fullmatch("[0-9a-f]{32}", event.trace_id)
        assert (report.ended_us is None) == (report.outcome is None)
        assert all(0 <= (us or 0) <= MAX_TIME_US for us in (report.started_us, report.ended_us, report.first_token_us))
        if usage := report.usage:
            assert usage.cache_write_1h <= usage.cache_write <= usage.input - usage.cache_read
            assert usage.reasoning <= usage.output
        assert isinstance(values.parse(event.content.attributes or b"{}"), dict)
        for side in (event.content.input, event.content.output):
            msgspec.json.encode(read_messages(values.parse(side)))
    # A complaint must be about the span, not a slip of ours that happens to be a ValueError.
    assert all(re.search("`|JSON|score|graph|truncated|Expected", sentence) for sentence in delivery.rejected), (
        delivery.rejected
    )
    return delivery


def requests_to(*endings):
    names = [name for name in traffic.NAMES if "runaway" not in name]
    return [request for name in names for request in traffic.load(name).requests if request.path.endswith(endings)]


def recorded_otlp_spans():
    for request in requests_to("/v1/traces"):
        body = request.plain_body()
        is_json = "json" in request.headers["content-type"]
        sent = json.loads(body) if is_json else MessageToDict(ExportTraceServiceRequest.FromString(body))
        for span in (
            span for group in sent["resourceSpans"] for scope in group["scopeSpans"] for span in scope["spans"]
        ):
            yield span | {"traceId": "1" * 32, "spanId": "2" * 16, "parentSpanId": "3" * 16 * ("parentSpanId" in span)}


def recorded_runs():
    for request in requests_to("/runs/multipart"):
        runs = {}
        for name, data in read_parts(request.plain_body(), request.headers["content-type"]):
            operation, run_id, *field = name.split(".")
            runs.setdefault((operation, run_id), {}).update({field[0]: json.loads(data)} if field else json.loads(data))
        yield from (run for (operation, _), run in runs.items() if operation != "feedback")


def as_attribute(value):
    if isinstance(value, dict):
        return {"kvlistValue": {"values": [{"key": key, "value": as_attribute(item)} for key, item in value.items()]}}
    if isinstance(value, list):
        return {"arrayValue": {"values": list(map(as_attribute, value))}}
    return None if value is None else routes.any_value(value)


def test_no_attribute_loses_its_span():
    rng, spans = random.Random(1), list(recorded_otlp_spans())
    for _ in range(ROUNDS * 3):
        span = rng.choice(spans)
        attributes = {pair["key"]: next(iter(pair["value"].values())) for pair in span.get("attributes", [])}
        for key in rng.sample(sorted(attributes), min(len(attributes), 3)):
            attributes[key] = damaged(attributes[key], rng)
        attributes |= {rng.choice(KEYS): rng.choice(NASTY) for _ in range(rng.randint(0, 6))}
        span = span | {"attributes": [{"key": key, "value": as_attribute(value)} for key, value in attributes.items()]}
        if rng.random() < 0.2:
            span |= {"status": {"code": 2, "message": str(rng.choice(NASTY))}}
            span |= {"events": [{"name": rng.choice([*KEYS, "exception"]), "attributes": span["attributes"]}]}
        delivery = check(otlp.decode, json.dumps(routes.otlp_request([span])).encode())
        assert delivery.rejected == []


def wakeline_bodies():
    run = Run(input={"messages": [["user", "hi"]]}, tags=["a"], metadata={"plan": 1.5}, thread_id="t", resumed=True)
    run.call(run.node("a", after=["b"], error="no"), cost_usd=0.5, first_token_at=run.time(1), attributes={"a": 1})
    graph = {"agent": "a", "version": "1", "nodes": ["a"], "edges": [{"source": "a", "target": "a"}]}
    graph |= {"labels": {"a": {"name": "A"}}, "limits": {"steps": 1, "cost_usd": "1", "seconds": 1}}
    score = {"trace_id": run.id, "name": "good", "value": 1, "comment": "so", "created_at": 5}
    return [
        {"events": run.events},
        {"service": "s", "scores": [score], "graphs": [graph], "alive": [run.id], "dropped": 1},
    ]


def segments():
    span = {"spanId": 0, "parentSpanId": -1, "startTime": 1, "endTime": "2", "operationName": "/", "isError": True}
    span |= {"tags": [{"key": "http.status_code", "value": "500"}], "refs": [{"parentTraceSegmentId": "a.1"}]}
    span |= {"logs": [{"time": 1, "data": [{"key": "Traceback", "value": "ValueError: no"}]}]}
    return [{"traceId": "a.b.c", "traceSegmentId": "a.2", "service": "s", "spans": [span]}]


SEEDS = {
    "events": (events.decode, wakeline_bodies),
    "otlp": (otlp.decode, lambda: [routes.otlp_request([span]) for span in recorded_otlp_spans()]),
    "batch": (langsmith.decode_batch, lambda: [{"post": [run], "patch": [run]} for run in recorded_runs()]),
    "feedback": (langsmith.decode_feedback, lambda: [json.loads(request.body) for request in requests_to("/feedback")]),
    "skywalking": (skywalking.decode, segments),
}


@pytest.mark.parametrize("protocol", SEEDS)
def test_damaged_json(protocol):
    decode, make_seeds = SEEDS[protocol]
    rng, seeds = random.Random(2), make_seeds()
    results = [check(decode, json.dumps(damaged_often(rng.choice(seeds), rng)).encode()) for _ in range(ROUNDS)]
    assert None in results and any(delivery and not delivery.rejected for delivery in results)


def test_damaged_bytes():
    rng, requests, results = random.Random(3), requests_to("/v1/traces", "/runs/multipart", "/runs/batch"), []
    for _ in range(ROUNDS // 2):
        request = rng.choice(requests)
        body = bytearray(request.plain_body())
        for at in rng.sample(range(len(body)), rng.randint(1, 20)):
            body[at] = rng.choice(b'\x00\xff\x80"\\{}-\r\n9')
        results.append(check(request.decoder(), bytes(body), request.headers["content-type"]))
    assert None in results and any(results)


def test_damaged_conversations():
    rng, seeds = random.Random(4), [value for value, _ in CONVERSATIONS.values()]
    for _ in range(ROUNDS * 5):
        value = values.parse(json.dumps(damaged_often(rng.choice(seeds), rng)).encode())
        msgspec.json.encode(read_messages(value))
        assert all(len(words or "") <= 240 for words in (question_of(value), answer_of(value)))
