"""The SDK, its manual and the demo, against the real server."""

import os
import re
import subprocess
import sys
import uuid
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest
from langchain_core.tracers import LangChainTracer
from langgraph.types import Command
from langsmith import Client

import wakeline
from examples import agents
from examples.agents import orders
from examples.demo import __main__ as demo
from examples.demo import history
from tests.sdk.graphs import ask
from tests.support import wait_for

ROOT = Path(__file__).parents[2]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / "docs" / page).read_text(encoding="utf-8"), re.S)


@pytest.fixture
def connected(server, project, monkeypatch):
    monkeypatch.setenv("WAKELINE_URL", server.url)
    monkeypatch.setenv("WAKELINE_API_KEY", project.key)
    return project


def traces(project, **filters):
    project.drain()
    return project.api.get("traces", params={"limit": 500, **filters}).raise_for_status().json()["results"]


def test_the_manuals_examples(connected):
    exec("\n".join(blocks("sdk.md", "python")), {})

    [routed] = traces(connected, thread_id="chat-1")
    assert (routed["agent"], routed["user_id"], routed["model_calls"]) == ("support", "u1", 2)
    assert routed["question"] == "I was charged twice for order 48213."
    [by_hand] = traces(connected, tag="beta")
    assert (by_hand["span_count"], by_hand["cost_usd"], by_hand["answer"]) == (3, "0.0028", "It has shipped.")
    assert [each["agent"] for each in traces(connected, status="stopped")] == ["counter"]
    assert [score["value"] for score in connected.api.get("scores").json()["results"]] == [True]
    assert connected.api.get("traces/7d3f0c2a91b84e6f8a5c1d2e3f405162").json()["status"] == "ok"
    assert connected.http.get("/api/status/old-1").json()["status"] == "waiting"
    exported = connected.api.get("export/spans", params={"format": "jsonl"}).text
    assert ("card [card]" in exported, "4111111111111111" in exported) == (True, False)


def test_the_protocols_examples(connected):
    subprocess.run(["sh", "-c", blocks("events.md", "sh")[0]], check=True, capture_output=True)
    for body in blocks("events.md", "json"):
        assert connected.http.post("/v1/events", content=body).raise_for_status().json()["rejected"] == []

    [run] = traces(connected)
    assert (run["status"], run["duration_ms"], run["cost_usd"]) == ("ok", 1500, "0.0028")
    assert len(connected.api.get("scores").json()["results"]) == 1


def meaning(project, trace_id):
    """All that the server made of a run, apart from times and sizes."""
    trace = project.api.get(f"traces/{trace_id}").raise_for_status().json()
    usage = ("input_tokens", "output_tokens", "cache_read_tokens", "reasoning_tokens", "cost_usd")
    of_run = ("agent", "status", "message", "thread_id", "user_id", "tags", "question", "answer", "resumed", "edges")
    of_span = ("parent_id", "name", "kind", "node", "step", "status", "message", "model")
    facts = {name: trace[name] for name in (*of_run, *usage, "path", "steps", "tool_errors")}
    facts["plan"] = trace["metadata"]["plan"]
    for span in trace["spans"]:
        facts[span["id"]] = {name: span.get(name) for name in (*of_span, *usage)}
        if span["kind"] == "model":
            facts[span["id"]]["messages"] = project.api.get(f"traces/{trace_id}/spans/{span['id']}").json()["messages"]
    return facts


def test_a_run_means_the_same_as_when_langsmiths_client_sends_it(server, connected, make_project):
    other = make_project()
    langsmith = Client(api_url=server.url, api_key=other.key)
    wakeline.init()
    refunds = agents.refunds()
    runs = [
        (agents.support(), ask("I was charged twice.")),
        (agents.order_tracker(), ask("Where is order 12345?")),
        (agents.research(), ask("Compare our head torch with others.")),
        (refunds, ask("Refund $200 for order 12345.")),
        (refunds, Command(resume="approve")),
    ]
    config = {"configurable": {"thread_id": "t1"}, "tags": ["beta"], "metadata": {"user_id": "u1", "plan": "pro"}}
    ids = [uuid.uuid4() for _ in runs]

    for run_id, (graph, given) in zip(ids, runs, strict=True):
        graph.invoke(given, config | {"run_id": run_id, "callbacks": [LangChainTracer(client=langsmith)]})
    langsmith.flush()
    langsmith.cleanup()
    assert wakeline.flush(30)

    assert len(traces(connected)) == len(traces(other)) == len(runs)
    for run_id in ids:
        ours, theirs = meaning(connected, run_id.hex), meaning(other, run_id.hex)
        if ours["status"] == "interrupted":  # LangSmith's client doesn't know that the root was, too
            theirs[run_id.hex] |= {"status": "interrupted", "message": ours["message"]}
        assert ours == theirs


def test_the_demos_history_is_believable_and_added_once(connected):
    wakeline.init()

    history.fill(demo.has_thread, days=1)
    runs = traces(connected, sort="-cost_usd")
    history.fill(demo.has_thread, days=1)

    assert len(traces(connected)) == len(runs) > 25
    dearest, usual = runs[0], runs[len(runs) // 2]
    assert dearest["question"] == orders.SWOLLEN_QUESTION
    assert float(dearest["cost_usd"]) > 40 * float(usual["cost_usd"])
    assert {run["status"] for run in runs} == {"ok", "error", "interrupted"}
    assert not any(run["unpriced_calls"] for run in runs if run["status"] == "ok")
    assert min(run["duration_ms"] for run in runs if run["status"] == "ok") > 200
    now = datetime.now(UTC)
    assert all(now - timedelta(days=2) < datetime.fromisoformat(run["ended_at"]) < now for run in runs)
    assert connected.api.get("threads", params={"status": "waiting"}).json()["results"]


def test_the_demo_starts_with_a_live_run(connected):
    def running():
        return connected.api.get("traces", params={"status": "running"}).json()["results"]

    process = subprocess.Popen([sys.executable, "-m", "examples.demo"], cwd=ROOT, env=os.environ)
    try:
        live = wait_for(lambda: [run for run in running() if run["stoppable"]])
    finally:
        process.kill()
        process.wait()

    assert live[0]["service"] == "shop"
