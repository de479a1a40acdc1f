import asyncio
import contextlib
import os
from datetime import UTC, datetime

import psycopg
import pytest
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.checkpoint.postgres import PostgresSaver
from langgraph.checkpoint.sqlite import SqliteSaver
from langgraph.checkpoint.sqlite.aio import AsyncSqliteSaver
from langgraph.types import Command, Send, interrupt
from psycopg.rows import dict_row

import wakeline
from examples import agents
from tests.sdk.graphs import ask, build, thread, tree


@pytest.fixture(params=["sqlite", "postgres"])
def saver(request, tmp_path):
    if request.param == "sqlite":
        with SqliteSaver.from_conn_string(str(tmp_path / "threads.db")) as saver:
            yield saver
        return
    request.getfixturevalue("server")
    with psycopg.connect(os.environ["WAKELINE_DATABASE_URL"], autocommit=True, row_factory=dict_row) as connection:
        connection.execute("SET search_path = pg_temp")  # its tables go when the connection does
        saver = PostgresSaver(connection)
        saver.setup()
        yield saver


@pytest.fixture
def backfilled(recorder):
    """Runs are made untraced. This back-fills them, and gives each one's root and its spans."""
    wakeline.shutdown()

    def backfill(graph, **options):
        recorder.bodies.clear()
        wakeline.init(recorder.url, "key")
        ids = wakeline.backfill(graph, "t1", **options)
        runs = [(recorder.one(span_id=each), recorder.spans(trace_id=each)) for each in ids]
        wakeline.shutdown()
        return runs

    return backfill


def steps(spans):
    return [
        (span["name"], span["status"]) for span in sorted(spans, key=lambda each: each.get("step", 0)) if "step" in span
    ]


def test_a_thread_that_waits_and_then_goes_on(saver, backfilled):
    graph = agents.refunds(checkpointer=saver)
    graph.invoke(ask("Refund $20 for order 11111"), thread())
    graph.invoke(ask("Refund $200 for order 22222"), thread() | {"metadata": {"user_id": "u1"}})

    before = backfilled(graph)
    (done, done_spans), (waiting, waiting_spans) = before
    assert (done["status"], done["agent"], done["thread_id"]) == ("ok", "refunds", "t1")
    assert "Refund $20" in str(done["input"])
    assert "refunded $20" in done["output"]["messages"][-1]["content"]
    assert steps(done_spans) == [("assess", "ok"), ("pay", "ok"), ("reply", "ok")]
    assert (waiting["status"], waiting["user_id"]) == ("interrupted", "u1")
    assert waiting["message"] == "Refund $200 for order 22222?"
    assert steps(waiting_spans) == [("assess", "ok"), ("approval", "interrupted")]

    graph.invoke(Command(resume="approve"), thread())

    *again, (resumed, resumed_spans) = backfilled(graph)
    assert again == before
    assert (resumed["status"], resumed["resumed"]) == ("ok", True)
    assert steps(resumed_spans) == [("approval", "ok"), ("pay", "ok"), ("reply", "ok")]
    assert resumed["started_at"] > waiting["started_at"]


def test_a_thread_that_failed(saver, backfilled):
    graph = build("a>b", b=lambda state: 1 / 0).compile(saver)
    with pytest.raises(ZeroDivisionError):
        graph.invoke({}, thread())

    [(root, spans)] = backfilled(graph)

    assert (root["status"], "ZeroDivisionError" in root["message"]) == ("error", True)
    assert steps(spans) == [("a", "ok"), ("b", "error")]


def test_fan_out_and_an_interrupt_in_a_subgraph(saver, backfilled):
    inner = build("x>y y>z", y=lambda state: {"data": interrupt("Sure?")}).compile()
    graph = build("a", item=None, inner=inner).add_edge("item", "inner")
    graph = graph.add_conditional_edges("a", lambda state: [Send("item", {}), Send("item", {})]).compile(saver)
    graph.invoke({}, thread())
    before = backfilled(graph)
    graph.invoke(Command(resume="yes"), thread())

    first, (second, resumed_spans) = backfilled(graph)

    assert [first] == before
    assert tree(first[1]) == [("LangGraph", ["a", "item", "item", ("inner", ["x", "y"])])]
    assert (first[0]["status"], second["status"]) == ("interrupted", "ok")
    assert tree(resumed_spans) == [("LangGraph", [("inner", ["y", "z"])])]


def test_a_static_interrupt_time_travel_and_before(backfilled):
    graph = build("a>b b>c").compile(InMemorySaver(), interrupt_before=["c"])
    assert backfilled(graph) == []
    graph.invoke({}, thread())
    [earlier] = [each for each in graph.get_state_history(thread()) if each.next == ("b",)]
    graph.invoke(None, earlier.config)

    [(root, spans)] = backfilled(graph)

    assert (root["status"], root["message"]) == ("interrupted", "Paused before c")
    assert steps(spans) == [("a", "ok"), ("b", "ok")]
    assert backfilled(graph, before=datetime(2020, 1, 1, tzinfo=UTC)) == []
    graph.invoke(None, thread())
    paused, (resumed, resumed_spans) = backfilled(graph)
    assert (paused, resumed["status"], steps(resumed_spans)) == ((root, spans), "ok", [("c", "ok")])


def test_an_asynchronous_checkpointer(recorder, tmp_path):
    async def main():
        async with AsyncSqliteSaver.from_conn_string(str(tmp_path / "threads.db")) as saver:
            graph = wakeline.watch(build("a>b a>c b>b").compile(saver), limits={"steps": 3})
            with contextlib.suppress(wakeline.Stopped):
                await graph.ainvoke({}, thread())
            return await wakeline.abackfill(graph, "t1")

    [trace_id] = asyncio.run(main())

    assert {("a", "ok"), ("b", "ok"), ("c", "ok")} <= set(steps(recorder.spans(trace_id=trace_id)))
    assert recorder.one(span_id=trace_id)["status"] == "cancelled"
