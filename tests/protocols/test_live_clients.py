"""The real clients, set up as docs/connect.md says, against the real server."""

from collections import Counter
from decimal import Decimal
from uuid import uuid4

import httpx
import langsmith
import pytest

from tests.protocols.routes import named
from tests.protocols.snippets import finish, start
from tests.support import wait_for
from tests.support.spans import get

GRAPH_CLIENTS = {
    "langsmith": ["LangSmith"],
    "langsmith_otel": ["LangSmith", "Its OpenTelemetry mode"],
    "openinference": ["OpenTelemetry", "OpenInference"],
    "openllmetry": ["OpenTelemetry", "OpenLLMetry"],
    "langfuse": ["Langfuse"],
}


@pytest.fixture(scope="module")
def projects(make_project):
    projects = {name: make_project() for name in [*GRAPH_CLIENTS, "pydantic_ai"]}
    finish(
        *(start(projects[name], "graphs.py", titles) for name, titles in GRAPH_CLIENTS.items()),
        start(projects["pydantic_ai"], "typed_agent.py", ["OpenTelemetry", "Pydantic AI"]),
    )
    for project in projects.values():
        assert project.drain()["failed"] == 0
    return projects


@pytest.fixture(params=GRAPH_CLIENTS)
def traced(request, projects):
    return projects[request.param]


def runs(project, thread):
    listed = get(project, "traces", thread_id=thread, sort="started_at")["results"]
    return [get(project, f"traces/{trace['id']}") for trace in listed]


def nodes(run):
    return [span["node"] for span in run["spans"] if span["kind"] == "node"]


@pytest.mark.parametrize("client", [*GRAPH_CLIENTS, "pydantic_ai"])
def test_the_snippet_gives_a_run_with_its_bill(projects, client):
    (run,) = runs(projects[client], "t1")
    assert (run["agent"], run["status"], run["user_id"]) == ("support", "ok", "u1")
    assert (run["question"], run["answer"]) == ("Where is order A17?", "It ships today.")
    assert [run[key] for key in ("model_calls", "input_tokens", "cache_read_tokens", "output_tokens")] == [
        1,
        1000,
        400,
        100,
    ]
    assert Decimal(run["cost_usd"]) == Decimal("0.0022")


def test_an_interrupt_waits_and_its_resume_shows_the_reply(traced):
    paused, resumed = runs(traced, "approval")
    assert (paused["status"], paused["message"]) == ("interrupted", "Refund it, isn't that right?")
    assert "error" not in {span["status"] for span in paused["spans"]}
    assert (resumed["status"], resumed["resumed"], resumed["question"]) == ("ok", True, "yes please")
    assert resumed["path"] == ["approve", "answer"]


def test_an_error_that_mentions_an_interrupt_stays_an_error(traced):
    (run,) = runs(traced, "failure")
    assert run["status"] == "error"
    assert run["message"].removeprefix("ValueError: ") == "GraphInterrupt(Interrupt(value='no')) was not expected"


def test_a_handoff_is_no_error(traced):
    (run,) = runs(traced, "handoff")
    assert {span["status"] for span in run["spans"]} == {"ok"}
    assert nodes(run) == ["triage", "triage/decide", "billing"]


def test_nodes_of_one_step_have_no_edge_between_them(traced):
    edges = {(edge["source"], edge["target"]) for edge in get(traced, "graph", agent="fan")["edges"]}
    assert {edge for edge in edges if set(edge) <= set("abc")} == {("a", "b"), ("a", "c")}


def test_send_runs_each_branch_for_each_item(traced):
    (run,) = runs(traced, "send")
    assert Counter(run["path"]) == {"split": 1, "left": 2, "right": 2}


def test_runs_with_subgraphs_look_the_same_each_time(traced):
    assert list(map(nodes, runs(traced, "nested"))) == [["draft", "review", "review/check", "review/polish"]] * 3


def test_parallel_runs_each_have_their_own_tree(traced):
    calls = [[span["node"] for span in run["spans"] if span["model_calls"]] for run in runs(traced, "parallel")]
    assert calls == [["first", "second"]] * 3


# Langfuse sends an exception's text without its type, so there a cancellation is an error with no message.
@pytest.mark.parametrize("client", ["langsmith", "langsmith_otel", "openinference", "openllmetry"])
@pytest.mark.parametrize("thread", ["cancelled", "left"])
def test_a_caller_that_leaves_cancels_the_run(projects, client, thread):
    (run,) = runs(projects[client], thread)
    assert run["status"] == "cancelled"
    assert {span["status"] for span in run["spans"]} <= {"ok", "cancelled"}


@pytest.mark.filterwarnings("ignore:Creating feedback for a run without session_id")
@pytest.mark.parametrize("batching", [True, False])
def test_langsmith_shows_a_running_step_with_tags_metadata_and_feedback(project, batching):
    client = langsmith.Client(str(project.http.base_url), api_key=project.key, auto_batch_tracing=batching)
    run_id = uuid4()

    @langsmith.traceable(run_type="tool", tags=["slow"], metadata={"region": "eu"})
    def look_up(order):
        client.create_feedback(run_id, "early", score=0.5)
        client.flush()
        return wait_for(lambda: named(get(project, f"traces/{run_id.hex}"), "look_up"))["status"]

    labels = {"tags": ["beta"], "metadata": {"plan": "pro", "user_id": "u1"}}
    with langsmith.tracing_context(enabled=True, client=client), langsmith.trace("support", run_id=run_id, **labels):
        assert look_up("A17") == "running"
    client.flush()
    project.drain()
    run = get(project, f"traces/{run_id.hex}")
    assert (run["status"], run["tags"], run["user_id"]) == ("ok", ["beta", "slow"], "u1")
    assert {"plan": "pro", "region": "eu"}.items() <= run["metadata"].items()
    assert [(score["name"], score["value"]) for score in run["scores"]] == [("early", 0.5)]


def test_langsmith_runs_that_name_no_trace_find_it_by_their_parents(project):
    client = langsmith.Client(str(project.http.base_url), api_key=project.key, auto_batch_tracing=False)
    ids = [uuid4() for _ in range(3)]
    for run_id, parent_id in zip(ids, [None, *ids], strict=False):
        client.create_run("step", {"input": "go"}, "chain", id=run_id, parent_run_id=parent_id)
    for run_id in reversed(ids):
        client.update_run(run_id, outputs={"output": "done"})
    project.drain()
    (run,) = get(project, "traces")["results"]
    assert (run["id"], run["status"], run["span_count"], run["answer"]) == (ids[0].hex, "ok", 3, "done")


@pytest.mark.parametrize("status", ["cancelled", "interrupted"])
def test_a_langsmith_run_that_was_stopped_on_purpose_is_no_error(project, status):
    client = langsmith.Client(str(project.http.base_url), api_key=project.key, auto_batch_tracing=False)
    run_id = uuid4()
    client.create_run("support", {"input": "go"}, "chain", id=run_id)
    client.update_run(run_id, error="The user hung up", status=status)
    project.drain()
    assert get(project, f"traces/{run_id.hex}")["status"] == status


def port_of(process):
    return str(int(process.stdout.readline()))


def test_skywalking_and_the_sdk_show_a_gateway_a_service_and_the_agent_in_one_trace(project):
    processes = [start(project, "services.py", ["SkyWalking"], "service")]
    try:
        processes.append(start(project, "services.py", ["SkyWalking"], "gateway", port_of(processes[0])))
        httpx.get(f"http://127.0.0.1:{port_of(processes[1])}/chat", timeout=60).raise_for_status()
    finally:
        finish(*processes)
    project.drain()
    (listed,) = get(project, "traces")["results"]
    run = get(project, f"traces/{listed['id']}")
    spans, span, way_up = {span["id"]: span for span in run["spans"]}, named(run, "answer"), []
    while span := spans.get(span["parent_id"]):
        way_up.append((span["name"], span["service"] if span["kind"] == "other" else span["kind"]))
    assert way_up == [("support", "agent"), ("/answer", "service"), ("/answer", "gateway"), ("/chat", "gateway")]
    assert (run["agent"], run["status"], run["path"], run["input_tokens"]) == (
        "support",
        "ok",
        ["look", "answer"],
        1000,
    )
