import asyncio
import threading

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from langchain_core.tools import tool
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.errors import GraphRecursionError
from langgraph.func import entrypoint, task
from langgraph.graph import END, START, StateGraph
from langgraph.types import Command, RetryPolicy, Send, interrupt

import wakeline
from examples import agents
from examples.scripted import ScriptedModel
from tests.sdk.graphs import WAYS, State, ask, build, edges, thread, tree


def statuses(spans):
    return [(span["name"], span.get("status")) for span in spans]


@pytest.mark.parametrize("way", WAYS)
def test_an_interrupt_shows_its_question_and_the_resume_its_answer(recorder, way):
    graph = build("a>approve", approve=lambda state: {"data": interrupt("Refund $200?")}).compile(InMemorySaver())

    WAYS[way](graph, {}, thread())
    WAYS[way](graph, Command(resume="yes"), thread())

    first, second = recorder.spans(kind="agent", thread_id="t1")
    assert (first["status"], first["message"], first.get("error")) == ("interrupted", "Refund $200?", None)
    assert recorder.one(name="approve", status="interrupted")["message"] == "Refund $200?"
    assert (second["status"], second["resumed"], second["input"]) == ("ok", True, {"resume": "yes"})
    assert first["trace_id"] != second["trace_id"]


def test_an_interrupt_deep_inside_reaches_the_root_of_the_trace(recorder):
    @tool
    def confirm() -> str:
        """Ask a person."""
        return interrupt({"amount": 5, "currency": "€"})

    inner = build("ask", ask=lambda state: {"data": confirm.invoke({})}).compile()
    with wakeline.span("request"):
        build("outer", outer=inner).compile(InMemorySaver()).invoke({}, thread())

    said = {(span["status"], span["message"]) for span in recorder.spans()}
    assert said == {("interrupted", '{"amount": 5, "currency": "€"}')}


def test_a_trace_that_answers_its_own_interrupt_ends_well(recorder):
    graph = build("a", a=lambda state: {"data": interrupt("Sure?")}).compile(InMemorySaver())

    with wakeline.span("request"):
        graph.invoke({}, thread())
        graph.invoke(Command(resume=True), thread())

    assert recorder.one(name="request")["status"] == "ok"


@pytest.mark.parametrize("way", ["invoke", "astream"])
@pytest.mark.parametrize("pause", [{"interrupt_before": ["b"]}, {"interrupt_after": ["a"]}])
def test_a_static_interrupt_is_waiting_too(recorder, way, pause):
    graph = build("a>b").compile(InMemorySaver(), **pause)

    WAYS[way](graph, {}, thread())
    WAYS[way](graph, None, thread())

    first, second = recorder.spans(kind="agent")
    assert (first["status"], first["message"]) == ("interrupted", "Paused before b")
    assert (second["status"], second["resumed"]) == ("ok", True)


def test_a_static_interrupt_after_the_last_node_waits_for_nothing(recorder):
    build("a").compile(InMemorySaver(), interrupt_after=["a"]).invoke({}, thread())

    assert recorder.one(kind="agent")["status"] == "ok"


def test_a_command_aimed_at_the_parent_graph_is_a_handoff(recorder):
    inner = build("triage", triage=lambda state: Command(graph=Command.PARENT, goto="billing")).compile()

    build("front", front=inner, billing=None).compile().invoke({})

    assert {span["status"] for span in recorder.spans()} == {"ok"}
    assert edges(recorder.spans()) == ["__start__>front", "__start__>triage", "front>billing"]
    assert recorder.one(name="triage")["output"]["goto"] == "billing"


@pytest.mark.parametrize("way", ["invoke", "ainvoke"])
def test_parallel_branches_keep_their_own_edges(recorder, way):
    graph = build("a>b a>c b>d c>e e>f", join=None)
    graph.add_edge(["d", "f"], "join")

    WAYS[way](graph.compile(), {})

    assert edges(recorder.spans()) == ["__start__>a", "a>b", "a>c", "b>d", "c>e", "d>join", "e>f", "f>join"]


def test_only_the_branch_that_was_taken_is_an_edge(recorder):
    graph = build("a>b a>c", d=None)
    graph.add_conditional_edges("b", lambda state: "d", ["d", END])
    graph.add_conditional_edges("c", lambda state: END, ["d", END])

    graph.compile().invoke({})

    assert recorder.one(name="d")["after"] == ["b"]


def test_send_of_four_items_to_two_nodes(recorder):
    graph = build("split", even=None, odd=None, merge=None)
    graph.add_conditional_edges("split", lambda state: [Send(("even", "odd")[n % 2], {"data": n}) for n in range(4)])
    graph.add_edge("even", "merge").add_edge("odd", "merge")

    graph.compile().invoke({})

    sent = ["split>even"] * 2 + ["split>odd"] * 2
    assert edges(recorder.spans()) == ["__start__>split", "even>merge", "odd>merge", *sent]
    assert len(recorder.spans(attributes={"langgraph_triggers": ["__pregel_push"]})) == 4
    assert len({span["checkpoint_ns"] for span in recorder.spans(kind="node")}) == 6


def test_a_conditional_start_and_a_deferred_node(recorder):
    graph = StateGraph(State)
    for name in ("a", "b", "c", "last"):
        graph.add_node(name, lambda state: None, defer=name == "last")
    graph.add_conditional_edges(START, lambda state: ["a", "b"])
    graph.add_edge("a", "last").add_edge("b", "c").add_edge("c", "last")

    graph.compile().invoke({})

    assert edges(recorder.spans()) == ["__start__>a", "__start__>b", "a>last", "b>c", "c>last"]
    assert len(recorder.spans(kind="node")) == 4


@settings(max_examples=25, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.sets(st.tuples(st.integers(0, 5), st.integers(0, 5)).filter(lambda pair: pair[0] < pair[1])))
def test_each_visit_leaves_by_exactly_its_nodes_edges(recorder, pairs):
    recorder.bodies.clear()
    declared = ["n0", *(f"n{source}>n{target}" for source, target in sorted(pairs))]

    visits = build(" ".join(declared)).compile().invoke({})["log"]

    expected = [f"{name}>n{target}" for name in visits for source, target in pairs if f"n{source}" == name]
    assert edges(recorder.spans()) == sorted(["__start__>n0", *expected])


def test_identical_runs_with_subgraphs_look_the_same(recorder):
    graph = build("a>inner inner>z", inner=build("x>y").compile(name="sub")).compile()

    for _ in range(3):
        graph.invoke({})

    assert tree(recorder.spans()) == [("LangGraph", ["a", ("inner", [("sub", ["x", "y"])]), "z"])] * 3
    scopes = [
        [part.partition(":")[0] for part in span["checkpoint_ns"].split("|")] for span in recorder.spans(name="y")
    ]
    assert scopes == [["inner", "y"]] * 3


def test_each_attempt_of_a_retried_node_is_a_span_of_one_task(recorder):
    model = ScriptedModel(script=[ConnectionError("Reset."), "Hello."])
    policy = RetryPolicy(initial_interval=0, jitter=False)
    graph = StateGraph(State).add_node("a", lambda state: {"data": model.invoke("Hi")}, retry_policy=policy)

    graph.set_entry_point("a").compile().invoke({})

    attempts = recorder.spans(kind="node")
    assert statuses(attempts) == [("a", "error"), ("a", "ok")]
    assert attempts[0]["checkpoint_ns"] == attempts[1]["checkpoint_ns"]


def test_the_recursion_limit_marks_the_root_alone(recorder):
    with pytest.raises(GraphRecursionError):
        build("a>a").compile().invoke({}, {"recursion_limit": 2})

    assert statuses(recorder.spans()) == [("LangGraph", "error"), ("a", "ok"), ("a", "ok")]


def test_the_functional_api(recorder):
    @task
    def double(number):
        return 2 * number

    @entrypoint()
    def flow(number):
        return double(number).result()

    assert wakeline.watch(flow, "doubler").invoke(4) == 8

    assert [span["name"] for span in recorder.spans(kind="node", status="ok")] == ["flow", "double"]


def test_leaving_a_stream_early_cancels_the_run(recorder):
    for _ in build("a>b b>c").compile().stream({}):
        break

    assert statuses(recorder.spans()) == [("LangGraph", "cancelled"), ("a", "ok")]


def hanging_graph(started):
    @tool
    async def slow() -> str:
        """Never finish."""
        started.release()
        await asyncio.Event().wait()

    async def think(state):
        started.release()
        await ScriptedModel(delay_s=600).ainvoke("Hi")

    async def act(state):
        await wakeline.trace(slow.ainvoke)({})

    return build("a>think a>act", think=think, act=act).compile()


@pytest.mark.parametrize("leave", ["cancel", "close"])
def test_cancelling_closes_every_span_and_reaches_the_caller(recorder, leave):
    async def main():
        started = asyncio.Semaphore(0)
        stream = hanging_graph(started).astream({})
        await anext(stream)
        reading = asyncio.ensure_future(anext(stream))
        await started.acquire()
        await started.acquire()
        await asyncio.sleep(0.05)
        if leave == "close":
            with pytest.raises(TimeoutError):
                await asyncio.wait_for(reading, 0.01)
        else:
            reading.cancel()
            with pytest.raises(asyncio.CancelledError):
                await reading

    asyncio.run(main())

    cancelled = {"LangGraph", "think", "ScriptedModel", "act", "ainvoke", "slow"}
    assert dict(statuses(recorder.spans())) == {"a": "ok"} | dict.fromkeys(cancelled, "cancelled")


def test_a_tool_that_its_caller_gave_up_on_does_not_run_for_ever(recorder, collected):
    @tool
    async def slow() -> str:
        """Never finish."""
        await asyncio.Event().wait()

    async def main():
        with pytest.raises(TimeoutError):
            await asyncio.wait_for(slow.ainvoke({}), 0.05)

    asyncio.run(main())
    collected()

    assert statuses(recorder.spans()) == [("slow", "cancelled")]


def test_leaving_a_models_stream_keeps_what_it_said(recorder):
    stream = ScriptedModel(script=["word " * 100]).stream("Hi")
    first = next(stream).text
    stream.close()

    call = recorder.one(kind="model")
    assert (call["status"], call["output"]["messages"][0]["content"]) == ("cancelled", first)


def test_a_failing_branch_does_not_lose_the_call_in_the_other(recorder):
    calling = threading.Event()

    def fail(state):
        calling.wait(30)
        raise ValueError("No.")

    model = ScriptedModel(script=lambda messages: calling.set() or "Hello.", delay_s=0.1)
    with pytest.raises(ValueError, match="No"):
        build("a>fail a>call", fail=fail, call=lambda state: {"data": model.invoke("Hi")}).compile().invoke({})

    assert recorder.one(kind="model")["usage"]["output_tokens"] == model.billed[0]["output_tokens"]


def test_watch_declares_the_graph_once_with_its_subgraphs_labels_and_limits(recorder):
    graph = build("a>inner", inner=build("x>y").compile(), rare=None)
    graph.add_conditional_edges("inner", lambda state: END, ["rare", END])
    labels = {"a": ("Thinking", "🧠"), "inner/x": "Searching"}
    watched = wakeline.watch(graph.compile(), "planner", labels=labels, limits={"steps": 9, "cost_usd": 0.5})

    watched.invoke({})
    watched.invoke({})

    roots = recorder.spans(agent="planner")
    [declared] = recorder.sent("graphs")
    assert [root["graph_version"] for root in roots] == [declared["version"]] * 2
    assert declared["nodes"] == ["a", "inner", "inner/x", "inner/y", "rare"]
    assert {"source": "inner", "target": "rare", "conditional": True} in declared["edges"]
    assert {"source": "inner/x", "target": "inner/y", "conditional": False} in declared["edges"]
    assert declared["labels"] == {"a": {"name": "Thinking", "icon": "🧠"}, "inner/x": {"name": "Searching", "icon": ""}}
    assert declared["limits"] == {"steps": 9, "cost_usd": "0.5"}
    assert not any("metadata" in root for root in roots)


def test_the_version_follows_the_topology_alone(recorder):
    for shape, labels in [("a>b", {}), ("a>b", {"a": "Other words"}), ("a>b b>c", {})]:
        wakeline.watch(build(shape).compile(), labels=labels)

    wakeline.flush()
    first, relabelled, grown = [declared["version"] for declared in recorder.sent("graphs")]
    assert first == relabelled != grown
    assert {declared["agent"] for declared in recorder.sent("graphs")} == {"shop"}


def test_a_watched_graph_inside_another_does_not_rename_the_run(recorder):
    inner = agents.support()

    build("a", a=lambda state: {"data": inner.invoke(ask("Hi"))}).compile(name="outer").invoke({})

    assert not any("agent" in span or "graph_version" in span for span in recorder.spans())


@pytest.mark.parametrize(
    ("graph", "limits", "message"),
    [
        (build("a"), {}, "takes a compiled LangGraph graph, not StateGraph"),
        (build("a").compile(), {"cost": 1}, "no limit called 'cost'"),
        (build("a").compile(), {"steps": 0}, "must be a number above zero"),
        (build("a").compile(), {"cost_usd": "$1"}, "must be a number above zero"),
    ],
)
def test_watch_logs_a_mistake_and_raises_nothing(warnings_logged, graph, limits, message):
    assert type(wakeline.watch(graph, limits=limits)) is type(graph)

    [line] = warnings_logged()
    assert message in line
