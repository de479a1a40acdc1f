import asyncio
import threading
import uuid
from concurrent.futures import ThreadPoolExecutor

import pytest
from langchain.agents import create_agent
from langchain_core.caches import InMemoryCache
from langchain_core.language_models import FakeListLLM, GenericFakeChatModel
from langchain_core.messages import AIMessage
from langchain_core.output_parsers import StrOutputParser
from langchain_core.prompts import ChatPromptTemplate
from langchain_core.tools import tool
from langgraph.graph import MessagesState, StateGraph
from langgraph.types import TracePolicy

import wakeline
from examples import agents
from examples.scripted import Reply, ScriptedModel
from tests.sdk.graphs import WAYS, State, ask, build, tree
from tests.support import wait_for


@tool
def add(a: int, b: int) -> int:
    """Add two numbers."""
    return a + b


@pytest.mark.parametrize("way", WAYS)
def test_init_alone_traces_an_agent(recorder, way):
    first = Reply(calls=[("add", {"a": 2, "b": 3})], input_tokens=900, output_tokens=40, cache_read_tokens=800)
    model = ScriptedModel(model="gpt-4.1", script=[first, Reply("Five.", input_tokens=960, output_tokens=7)])
    config = {"configurable": {"thread_id": "t1"}, "tags": ["beta"], "metadata": {"user_id": 7, "plan": "pro"}}

    WAYS[way](create_agent(model, [add], name="sums"), ask("2 + 3?"), config)

    spans = recorder.spans()
    call = ("model", ["ScriptedModel"])
    assert tree(spans) == [("sums", [call, ("tools", ["add"]), call])]
    assert {(span["trace_id"], span["status"]) for span in spans} == {(spans[0]["span_id"], "ok")}
    said = {name: spans[0][name] for name in ("kind", "thread_id", "user_id", "tags", "metadata")}
    assert said == {"kind": "agent", "thread_id": "t1", "user_id": "7", "tags": ["beta"], "metadata": {"plan": "pro"}}
    assert spans[0]["output"]["messages"][-1]["content"] == "Five."
    assert [(span["node"], span["step"]) for span in recorder.spans(kind="node")] == [
        ("model", 1),
        ("tools", 2),
        ("model", 3),
    ]
    calls = recorder.spans(kind="model", model="gpt-4.1", provider="openai", node="model")
    counted = [[call["usage"][f"{name}_tokens"] for name in ("input", "output", "cache_read")] for call in calls]
    assert counted == [[900, 40, 800], [960, 7, 0]]
    assert calls[0]["output"]["messages"][0]["tool_calls"][0]["args"] == {"a": 2, "b": 3}
    if "stream" in way:
        assert all(call["started_at"] <= call["first_token_at"] <= call["ended_at"] for call in calls)
    used = recorder.one(kind="tool")
    assert (used["input"], used["output"]["content"]) == ({"a": 2, "b": 3}, "5")


def test_a_step_is_sent_when_it_starts_and_the_run_keeps_a_heartbeat(recorder):
    def work(state):
        [running] = wait_for(lambda: recorder.received(name="work"))
        assert "status" not in running
        wait_for(lambda: recorder.sent("alive").count(running["trace_id"]) >= 2)

    build("work", work=work).compile().invoke({})

    assert recorder.one(name="work")["status"] == "ok"


def test_a_retriever_shows_its_documents(recorder):
    agents.support().invoke(ask("I was charged twice."))

    found = recorder.one(kind="retriever")
    assert found["input"] == {"query": "I was charged twice."}
    assert found["output"]["documents"][0]["metadata"] == {"page": "policies/charged"}


def test_a_streamed_chain_outside_any_graph(recorder):
    chain = ChatPromptTemplate([("user", "Greet {name}")]) | ScriptedModel() | StrOutputParser()

    assert "".join(chain.stream({"name": "Zoë"})) == "Hello."

    root = recorder.one(name="RunnableSequence")
    assert (root["input"], root["output"]) == ({"name": "Zoë"}, "Hello.")
    assert recorder.one(kind="model")["parent_id"] == root["span_id"]


def test_a_text_model_that_reports_no_usage_sends_none(recorder):
    FakeListLLM(responses=["four"]).invoke("2 + 2")

    call = recorder.one(kind="model")
    assert (call["input"], call["output"], call.get("usage")) == ({"prompts": ["2 + 2"]}, {"text": "four"}, None)


def counts(read, written, total=None, inputs=None, outputs=None):
    details = {"input_token_details": inputs or {}, "output_token_details": outputs or {}}
    return {"usage_metadata": {"input_tokens": read, "output_tokens": written, "total_tokens": total or 0, **details}}


@pytest.mark.parametrize(
    ("reported", "expected"),
    [
        (
            counts(130_213, 9, 130_222, {"cache_read": 128_955, "cache_creation": 1_253}),
            {"input": 130_213, "output": 9, "cache_read": 128_955, "cache_write": 1_253},
        ),
        (counts(5_000, 100, 6_100, {"cache_read": 1_000}), {"input": 6_000, "output": 100, "cache_read": 1_000}),
        (counts(5, 1, 6, {"cache_read": 1_000}), {"input": 1_005, "output": 1, "cache_read": 1_000}),
        (counts(1_000, 200, 2_000, None, {"reasoning": 800}), {"input": 1_000, "output": 1_000, "reasoning": 800}),
        (counts(10, 900, 910, None, {"reasoning": 800}), {"input": 10, "output": 900, "reasoning": 800}),
        (counts(13, 1, 14, {"priority": 13}, {"priority": 1}), {"input": 13, "output": 1}),
        (counts(13, 1, 14, {"priority": 3, "priority_cache_read": 10}), {"input": 13, "output": 1, "cache_read": 10}),
        (
            counts(900, 1, 901, {"cache_creation": 0, "ephemeral_5m_input_tokens": 9, "ephemeral_1h_input_tokens": 70}),
            {"input": 900, "output": 1, "cache_write": 79, "cache_write_1h": 70},
        ),
        (
            {"response_metadata": {"token_usage": {"prompt_tokens": 12, "completion_tokens": 3}}},
            {"input": 12, "output": 3},
        ),
        (
            {"response_metadata": {"usage": {"input_tokens": 5, "output_tokens": 3, "cache_read_input_tokens": 2}}},
            {"input": 7, "output": 3, "cache_read": 2},
        ),
    ],
)
def test_usage_is_what_the_provider_bills(recorder, reported, expected):
    GenericFakeChatModel(messages=iter([AIMessage("Hi", **reported)])).invoke("Hello")

    usage = recorder.one(kind="model")["usage"]
    assert {name.removesuffix("_tokens"): count for name, count in usage.items() if count} == expected


def test_a_reply_from_langchains_cache_costs_nothing(recorder):
    model = ScriptedModel(script=[Reply("Hi", input_tokens=50, output_tokens=5)], cache=InMemoryCache())

    model.invoke("Hello")
    model.invoke("Hello")

    assert [call["usage"]["input_tokens"] for call in recorder.spans(kind="model")] == [50, 0]
    assert len(model.billed) == 1


def test_an_error_passes_through_and_is_recorded_with_its_stack(recorder):
    failure = ValueError("GraphInterrupt is only a word here")
    model = ScriptedModel(script=[failure])

    with pytest.raises(ValueError, match="only a word") as raised:
        build("a", a=lambda state: model.invoke("Hi")).compile().invoke({})

    assert raised.value is failure
    assert [(span["status"], span["message"]) for span in recorder.spans()] == [
        ("error", "ValueError: GraphInterrupt is only a word here")
    ] * 3
    assert "Traceback" in recorder.one(kind="model")["error"]


@pytest.mark.parametrize("form", [lambda given: given, str])
def test_the_callers_run_id_is_the_trace_id(recorder, form):
    run_id = uuid.uuid4()

    build("a").compile().invoke({}, {"run_id": form(run_id)})

    assert tree(recorder.spans(trace_id=run_id.hex, status="ok")) == [("LangGraph", ["a"])]


@wakeline.trace
async def fetch(number):
    await asyncio.sleep(0)
    return (await ScriptedModel(script=[f"reply {number}"]).ainvoke("Hi")).text


def test_parallel_tasks_with_decorated_helpers_each_get_one_tree(recorder):
    async def work(state):
        return {"log": await asyncio.gather(fetch(state["data"]), fetch(state["data"]))}

    graph = build("work", work=work).compile()

    async def serve(number):
        with wakeline.context(user_id=number):
            await graph.ainvoke({"data": number})

    async def main():
        await asyncio.gather(*map(serve, range(8)))

    asyncio.run(main())

    for number in range(8):
        spans = recorder.spans(trace_id=recorder.one(user_id=str(number))["trace_id"])
        assert tree(spans) == [("LangGraph", [("work", [("fetch", ["ScriptedModel"])] * 2)])]
        assert {span["output"] for span in spans if span["name"] == "fetch"} == {f"reply {number}"}
        assert {span.get("node") for span in spans[1:]} == {"work"}


def test_parallel_threads_each_get_one_tree(recorder):
    together = threading.Barrier(4)
    helper = wakeline.trace(lambda: together.wait(30), name="helper")
    graph = build("a>b", a=lambda state: {"data": helper()}).compile()

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(wakeline.trace(graph.invoke), [{}] * 4))

    assert tree(recorder.spans()) == [("invoke", [("LangGraph", [("a", ["helper"]), "b"])])] * 4
    assert len({span["trace_id"] for span in recorder.spans()}) == 4


def test_state_changed_in_place_later_shows_as_it_was(recorder):
    def spoil(state):
        state["messages"][0].content = "changed"
        state["messages"][1].tool_calls[0]["args"]["a"] = 99

    graph = StateGraph(MessagesState).add_sequence([("look", lambda state: None), spoil, ("again", lambda state: None)])
    call = AIMessage("", tool_calls=[{"name": "add", "args": {"a": 1}, "id": "1"}])
    graph.set_entry_point("look").compile().invoke({"messages": [("user", "original"), call]})

    seen = [span["input"]["messages"] for span in recorder.spans(kind="node")]
    assert [(asked["content"], reply["tool_calls"][0]["args"]["a"]) for asked, reply in seen] == [
        ("original", 1),
        ("original", 1),
        ("changed", 99),
    ]


def test_a_nodes_trace_policy_is_obeyed(recorder):
    graph = StateGraph(State)
    policy = TracePolicy(process_inputs=lambda state: "hidden", process_outputs=lambda update: "hidden too")
    graph.add_node("a", lambda state: {"data": "secret"}, trace_policy=policy).set_entry_point("a")

    graph.compile().invoke({"data": "secret"})

    node = recorder.one(name="a")
    assert (node["input"], node["output"]) == ("hidden", "hidden too")


def test_tags_and_metadata_of_inner_runs_are_sent_once(recorder):
    model = ScriptedModel().with_config(tags=["cheap"])
    graph = StateGraph(State).add_node(
        "a", lambda state: {"data": [model.invoke("1"), model.invoke("2")]}, metadata={"team": "red"}
    )

    graph.set_entry_point("a").compile().invoke({}, {"tags": ["beta"]})

    assert [span["tags"] for span in recorder.spans() if "tags" in span] == [["beta"], ["cheap"]]
    assert [span["metadata"] for span in recorder.spans() if "metadata" in span] == [{"team": "red"}]


def test_only_ids_are_taken_from_configurable(recorder):
    build("a").compile().invoke({}, {"configurable": {"user_id": "u1", "password": "hunter2"}})

    assert recorder.one(name="LangGraph")["user_id"] == "u1"
    assert "hunter2" not in str(recorder.bodies)


def test_nothing_is_sent_after_shutdown(recorder):
    wakeline.shutdown()

    assert build("a").compile().invoke({}) == {"log": ["a"]}

    assert recorder.spans() == []
