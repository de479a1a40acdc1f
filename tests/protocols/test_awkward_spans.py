"""Spans that break other tools, on every route."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceResponse

from tests.protocols import routes
from tests.protocols.routes import ROUTES, T0_MS, Sent, named, new_id, post
from tests.support.spans import get

BIG_NUMBERS = '{"id": 123456789012345678901234567890, "ratio": 0.12345678901234567890123}'


@pytest.fixture(scope="module")
def shop(make_project):
    return make_project()


def sent_everywhere(project, make):
    """Sends `make(root)` as a new trace by each route, and gives the routes, replies and traces."""
    roots = {route: Sent(new_id(), "root") for route in ROUTES}
    replies = {route: post(project, route([root, *make(root)])) for route, root in roots.items()}
    assert project.drain()["failed"] == 0
    return [(route, replies[route], get(project, f"traces/{root.trace_id}")) for route, root in roots.items()]


def detail(project, trace, name):
    reply = project.api.get(f"traces/{trace['id']}/spans/{named(trace, name)['id']}").raise_for_status()
    return reply.text, json.loads(reply.text, parse_constant=pytest.fail)


def partial_success(route, reply):
    if route is routes.otlp_json:
        said = reply.json()["partialSuccess"]
        return int(said["rejectedSpans"]), said["errorMessage"]
    said = ExportTraceServiceResponse.FromString(reply.content).partial_success
    return said.rejected_spans, said.error_message


@pytest.mark.parametrize("bad", ["\x00", "\ud800"], ids=["nul", "surrogate"])
def test_text_that_cannot_be_stored_is_replaced(make_project, bad):
    project, text = make_project(), f"left{bad}right"

    def spans(root):
        root.name, root.error, root.input, root.attributes = text, text, json.dumps({text: text}), {text: text}
        return []

    for _, _, trace in sent_everywhere(project, spans):
        _, span = detail(project, trace, trace["name"])
        ((key, value),) = span["input"].items()
        (attribute,) = [key for key in span["attributes"] if key.startswith("left")]
        for shown in (trace["name"], trace["message"], trace["question"], key, value, attribute, span["error"]):
            assert "\ufffd" in shown and shown.replace("\ufffd", "") == "leftright"
    assert len(get(project, "traces", q="right")["results"]) == len(ROUTES)


def test_nan_and_long_numbers_keep_their_text(shop):
    def spans(root):
        yield root.child("nan", input='{"a": [{"b": NaN}, -Infinity], "c": "NaN \\" NaN"}', attributes={"x": [1e999]})
        yield root.child("long", input=BIG_NUMBERS, attributes={"x": 2**63 - 1})

    for route, _, trace in sent_everywhere(shop, spans):
        _, span = detail(shop, trace, "nan")
        assert span["input"] == {"a": [{"b": "NaN"}, "-Infinity"], "c": 'NaN " NaN'}, route
        assert span["attributes"]["x"] == ["Infinity"], route
        text, _ = detail(shop, trace, "long")
        for digits in ("123456789012345678901234567890", "0.12345678901234567890123", str(2**63 - 1)):
            assert digits in text, route


def test_a_span_without_an_id_loses_no_neighbour(shop):
    def spans(root):
        return [root.child("empty", attributes={"key": None}), root.child(id=None), *(root.child() for _ in range(7))]

    for route, reply, trace in sent_everywhere(shop, spans):
        assert trace["span_count"] == 9
        assert detail(shop, trace, "empty")[1]["attributes"]["key"] is None
        if route in routes.OTLP:
            rejected, message = partial_success(route, reply)
            assert rejected == 1 and "spans[2]: `spanId`" in message
        elif route is routes.wakeline_events:
            (sentence,) = reply.json()["rejected"]
            assert "events[2]" in sentence and "span_id" in sentence


def test_an_impossible_end_is_clamped_or_refused(shop):
    for route, reply, trace in sent_everywhere(shop, lambda root: [root.child("late", end_ms=2**64 - 1), root.child()]):
        assert (trace["span_count"], trace["duration_ms"]) == (3 if route in routes.OTLP else 2, 1000)
        if route in routes.OTLP:
            rejected, message = partial_success(route, reply)
            assert rejected == 0 and "endTimeUnixNano" in message


def test_otlp_json_gives_what_protobuf_gives(make_project):
    root = Sent(new_id(), "root", input='{"question": "héllo"}', attributes={"list": [1, "a", True], "half": 0.5})
    spans = [root, root.child("failed", error="no")]
    request = routes.otlp_request([routes.otlp_span(span) | {"future": {"a": 1}, "links": None} for span in spans])
    body = json.dumps(request).replace(root.trace_id, root.trace_id.upper()).encode()
    by_json, by_protobuf = make_project(), make_project()
    reply = post(
        by_json, ("/v1/traces", iter([body[:50], body[50:]]), {"content-type": "application/json; charset=UTF-8"})
    )
    assert (reply.status_code, reply.headers["content-type"], reply.json()) == (200, "application/json", {})
    reply = post(by_protobuf, routes.otlp_protobuf(spans))
    assert (reply.status_code, reply.headers["content-type"], reply.content) == (200, "application/x-protobuf", b"")

    def shown(project):
        project.drain()
        trace = get(project, f"traces/{root.trace_id}")
        return trace | {"version": None}, detail(project, trace, "root")[1]

    assert shown(by_json) == shown(by_protobuf)


def test_requests_at_once_and_again_give_exact_totals(shop):
    roots = {route: Sent(new_id()) for route in ROUTES}
    requests = [route([root, *(root.child() for _ in range(5))]) for route, root in roots.items() for _ in range(4)]
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda request: post(shop, request), requests * 2))
    shop.drain()
    assert [get(shop, f"traces/{root.trace_id}")["span_count"] for root in roots.values()] == [21] * len(ROUTES)


def test_a_late_parent_mends_the_tree(shop):
    parents = {route: Sent(new_id(), "parent") for route in ROUTES}
    for route, parent in parents.items():
        post(shop, route([parent.child("early", start_ms=T0_MS - 500), parent.child("other")]))
    shop.drain()
    for route, parent in parents.items():
        assert len(get(shop, f"traces/{parent.trace_id}")["spans"]) == 2
        post(shop, route([parent]))
    shop.drain()
    for parent in parents.values():
        trace = get(shop, f"traces/{parent.trace_id}")
        assert (trace["status"], trace["name"]) == ("ok", "parent")
        assert named(trace, "early")["parent_id"] == named(trace, "parent")["id"]


def test_an_end_may_come_before_its_start(shop):
    by_events, by_patch = Sent(new_id()), Sent(new_id())
    ids = {"trace_id": by_events.trace_id, "span_id": by_events.id}
    end = {"type": "end", "ended_at": (T0_MS + 250) * 1000, "output": "done", **ids}
    start = {"type": "start", "started_at": T0_MS * 1000, "name": "job", "input": "go", **ids}
    patch = {"id": by_patch.id, "trace_id": by_patch.trace_id, "end_time": T0_MS + 250, "outputs": {"output": "done"}}
    run = routes.langsmith_run(by_patch) | {"name": "job", "end_time": None, "inputs": {"input": "go"}, "outputs": {}}
    for events, batch in (([end], {"patch": [patch]}), ([start], {"post": [run]})):
        shop.http.post("/v1/events", json={"events": events}).raise_for_status()
        shop.http.post("/runs/batch", json=batch).raise_for_status()
        shop.drain()
    for span in (by_events, by_patch):
        trace = get(shop, f"traces/{span.trace_id}")
        shown = [trace[field] for field in ("name", "status", "duration_ms", "question", "answer")]
        assert shown == ["job", "ok", 250, "go", "done"]


def test_large_images_are_cut_visibly_and_lose_nothing_else(shop):
    def picture(size):
        image = {"type": "image_url", "image_url": {"url": "data:image/png;base64," + "iVBO" * (size // 4)}}
        return json.dumps({"messages": [{"role": "user", "content": [{"type": "text", "text": "What is it?"}, image]}]})

    def spans(root):
        usage = {"input_tokens": 900, "output_tokens": 5}
        said = {
            "attributes": {f"gen_ai.usage.{key}": value for key, value in usage.items()},
            "run": {"run_type": "llm", "extra": {"metadata": {"usage_metadata": usage}}},
            "event": {"kind": "model", "usage": usage},
        }
        return [root.child("huge", input=picture(9_000_000), **said), root.child("large", input=picture(1_000_000))]

    for _, _, trace in sent_everywhere(shop, spans):
        assert (trace["span_count"], trace["input_tokens"]) == (3, 900)
        text, image = detail(shop, trace, "huge")[1]["messages"]["input"][0]["parts"]
        assert text["text"] == "What is it?"
        assert image["url"] == "data:image/png;base64,[cut by Wakeline: 9000000 bytes of base64]"
        assert detail(shop, trace, "large")[1]["input"] == json.loads(picture(1_000_000))
