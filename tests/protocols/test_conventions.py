"""Forms that the conventions allow and that no recording happens to hold."""

import json

import pytest

from ingest.conventions.usage import read_usage
from ingest.protocols import langsmith, otlp, skywalking
from tests.protocols import routes
from tests.protocols.routes import T0_MS, Sent, key_values, new_id
from traces import values
from traces.messages import Message, Text, ToolCall, read_messages
from traces.records import Usage

ASKED = [Message("user", [Text("Where?")])]
CALLED = [Message("assistant", [ToolCall("c1", "find", {"id": 7})])]
CALL = {"id": "c1", "function": {"name": "find", "arguments": '{"id": 7}'}}
CHAT = {"gen_ai.system": "openai", "gen_ai.request.model": "gpt-4.1"}


def translated(attributes, events=(), **fields):
    span = routes.otlp_span(Sent(new_id(), attributes=attributes)) | fields
    span["events"] = [{"name": name, "attributes": key_values(said)} for name, said in events]
    (event,) = otlp.decode(routes.protobuf_of([span]), otlp.PROTOBUF).events
    return event.report, event.content


def prefixed(prefix, attributes):
    return {prefix + key: value for key, value in attributes.items()}


CALLS = {
    "flattened GenAI": (
        CHAT
        | prefixed("gen_ai.prompt.0.", {"role": "user", "content": "Where?"})
        | prefixed("gen_ai.completion.0.tool_calls.0.", {"id": "c1", **CALL["function"]}),
        [],
    ),
    "GenAI content events": (
        CHAT,
        [
            ("gen_ai.content.prompt", {"gen_ai.prompt": '[{"role": "user", "content": "Where?"}]'}),
            (
                "gen_ai.content.completion",
                {"gen_ai.completion": json.dumps([{"role": "assistant", "tool_calls": [CALL]}])},
            ),
        ],
    ),
    "GenAI message events": (
        CHAT,
        [
            ("gen_ai.user.message", {"content": "Where?"}),
            ("gen_ai.choice", {"message": json.dumps({"tool_calls": [CALL]})}),
        ],
    ),
    "early Pydantic AI": (
        CHAT
        | {
            "logfire.json_schema": "{}",
            "events": json.dumps(
                [
                    {"event.name": "gen_ai.user.message", "role": "user", "content": "Where?"},
                    {"event.name": "gen_ai.choice", "message": {"role": "assistant", "tool_calls": [CALL]}},
                ]
            ),
        },
        [],
    ),
    "flattened OpenInference": (
        {"openinference.span.kind": "LLM", "llm.invocation_parameters": '{"model": "gpt-4.1"}', "input.value": "?"}
        | prefixed("llm.input_messages.0.message.", {"role": "user", "contents.0.message_content.text": "Where?"})
        | prefixed("llm.output_messages.0.message.", {"role": "assistant", "tool_calls.0.tool_call.id": "c1"})
        | prefixed("llm.output_messages.0.message.tool_calls.0.tool_call.function.", CALL["function"]),
        [],
    ),
}


@pytest.mark.parametrize("form", CALLS)
def test_older_and_flattened_messages(form):
    attributes, events = CALLS[form]
    report, content = translated(attributes | {"my.own": 1}, events)
    assert (report.kind, report.model, report.question) == ("model", "gpt-4.1", "Where?")
    assert (read_messages(values.parse(content.input)), read_messages(values.parse(content.output))) == (ASKED, CALLED)
    assert b"Where?" not in content.attributes and json.loads(content.attributes)["my.own"] == 1


@pytest.mark.parametrize(
    "sent",
    [
        {
            "prompt_tokens": 100,
            "completion_tokens": 30,
            "prompt_tokens_details": {"cached_tokens": 40},
            "completion_tokens_details": {"reasoning_tokens": 20},
        },
        {
            "input_tokens": 100,
            "output_tokens": 30,
            "input_tokens_details": {"cached_tokens": 40},
            "output_tokens_details": {"reasoning_tokens": 20},
        },
        {
            "input_tokens": 100,
            "output_tokens": 30,
            "input_token_details": {"flex": 60, "flex_cache_read": 40},
            "output_token_details": {"flex": 10, "flex_reasoning": 20},
        },
        {"promptTokenCount": 100, "cachedContentTokenCount": 40, "candidatesTokenCount": 10, "thoughtsTokenCount": 20},
    ],
)
def test_providers_usage(sent):
    assert read_usage(sent) == Usage(100, 30, cache_read=40, reasoning=20)


def test_anthropic_counts_its_cache_apart():
    lifetimes = {"ephemeral_5m_input_tokens": 5, "ephemeral_1h_input_tokens": 15}
    sent = {"input_tokens": 900, "output_tokens": 3, "cache_read_input_tokens": 40, "cache_creation_input_tokens": 20}
    billed = Usage(960, 3, cache_read=40, cache_write=20, cache_write_1h=15)
    assert read_usage(sent | {"cache_creation": lifetimes}) == billed
    reply = json.dumps({"id": "msg_1", "usage": sent | {"cache_creation": lifetimes}})
    report, _ = translated({"llm.token_count.prompt": 900, "llm.token_count.completion": 3, "output.value": reply})
    assert (report.usage, report.response_id) == (billed, "msg_1")


def test_an_input_count_that_was_dropped_comes_from_the_total_or_is_unknown():
    left = {"openinference.span.kind": "LLM", "llm.token_count.completion": 5}
    assert translated(left, droppedAttributesCount=9)[0].usage is None
    assert translated(left | {"llm.token_count.total": 25}, droppedAttributesCount=9)[0].usage == Usage(20, 5)


@pytest.mark.parametrize("count", [-1, 10**12, "many", True])
def test_an_impossible_count_is_unknown_usage(count):
    report, _ = translated(CHAT | {"gen_ai.usage.input_tokens": count, "gen_ai.usage.output_tokens": 5})
    assert (report.kind, report.usage) == ("model", None)


@pytest.mark.parametrize(
    "attributes",
    [
        CHAT | {"gen_ai.response.time_to_first_chunk": 0.25},
        {"ai.operationId": "ai.streamText.doStream", "ai.response.msToFirstChunk": 250},
        prefixed("langfuse.observation.", {"type": "generation", "completion_start_time": '"2026-08-03T12:00:00.25Z"'}),
    ],
)
def test_time_to_first_token(attributes):
    assert translated(attributes)[0].first_token_us == (T0_MS + 250) * 1000


def test_a_plain_span_keeps_its_service_events_and_remote_parent():
    handled = ("exception", {"exception.type": "KeyError"})
    report, content = translated({"db.system": "postgresql"}, [handled], parentSpanId="a" * 16, flags=0x301, kind=3)
    assert (report.kind, report.service, report.outcome, report.entry) == ("other", "shop", "ok", True)
    attributes = json.loads(content.attributes)
    assert (attributes["db.system"], attributes["otel.span.kind"]) == ("postgresql", "client")
    assert attributes["otel.events"][0]["attributes"] == handled[1]


def test_a_state_with_a_resume_of_its_own_is_no_resumed_run():
    assert translated({"input.value": '{"resume": "Ten years as a baker"}'})[0].resumed is None


@pytest.mark.parametrize(
    ("error", "outcome", "message"),
    [
        ('[{"id": "1", "value": "Go?"}]\n\nGraphInterrupt: [..]\n    at interrupt (a.js:1:1)', "interrupted", "Go?"),
        ("bad input\n\nTypeError: bad input\n    at run (a.js:1:1)", "error", "TypeError: bad input"),
        ("KeyError('a')Traceback (most recent call last):\n\nKeyError: 'a'", "error", "KeyError: a"),
        ("GraphInterrupt((Interrupt(value='Go?', resumable=True, ns=['a:1']),))", "interrupted", "Go?"),
        ("GraphInterrupt((Interrupt(value={'ask': 'Go?', 'x': Decimal('1')}, id='1'),))", "interrupted", "Go?"),
        ("GraphInterrupt(())", "interrupted", None),
        ("ParentCommand(Command(graph='a:1', goto='b'))Traceback (most recent call last):", "ok", None),
        ("The user chose to interrupt", "error", "The user chose to interrupt"),
    ],
)
def test_how_a_langsmith_run_ended(error, outcome, message):
    _, body, _ = routes.langsmith_batch([Sent(new_id(), error=error)])
    (event,) = langsmith.decode_batch(body, "").events
    assert (event.report.outcome, event.report.message) == (outcome, message)


def test_skywalking_segments_join_by_reference_whatever_their_ids():
    def segment(name, **span):
        span |= {"parentSpanId": -1, "startTime": str(T0_MS), "endTime": T0_MS + 5}
        return {"traceId": "3f2a.61.17", "traceSegmentId": f"3f2a.{name}", "service": name, "spans": [span]}

    log = {
        "time": T0_MS,
        "data": [{"key": "Traceback", "value": "Traceback (most recent call last):\n  x\nOSError: no\n"}],
    }
    sent = [
        segment("gateway"),
        segment("shop", refs=[{"parentTraceSegmentId": "3f2a.gateway"}], isError=True, logs=[log]),
    ]
    gateway, shop = skywalking.decode(json.dumps(sent).encode(), "").events
    assert (shop.trace_id, shop.report.parent_id) == (gateway.trace_id, gateway.report.span_id)
    assert (shop.report.service, shop.report.outcome, shop.report.message) == ("shop", "error", "OSError: no")
