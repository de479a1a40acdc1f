"""Real LangGraph runs, through the SDK and the real server. `python -m benchmarks.findings` is the same, at length."""

import random
import threading
from decimal import Decimal

import pytest

from tests import traffic
from tests.findings import faults
from tests.findings.agents import ask, react, replies, tool
from tests.findings.healthy import run_healthy
from tests.findings.tracing import traced
from tests.support import wait_for
from tests.support.spans import get


@pytest.fixture(scope="module")
def planted(make_project):
    project, rng = make_project(), random.Random(4)
    with traced(project) as settle:
        faults.run_usual(rng, 22)
        for plant in faults.FAULTS:
            plant(rng)
        settle()
    return project


@pytest.mark.parametrize("plant", faults.FAULTS, ids=lambda plant: plant.__name__)
def test_a_planted_fault_is_found_once(planted, plant):
    kind, node, words = faults.FAULTS[plant]
    found = get(planted, "findings", agent=plant.__name__)["results"]
    [finding] = [finding for finding in found if finding["kind"] == kind]
    assert (finding["node"] or "", words in finding["message"]) == (node, True), finding["message"]
    assert finding["span_id"] in {span["id"] for span in get(planted, f"traces/{finding['trace_id']}")["spans"]}
    assert {other["kind"] for other in found} <= {kind, "cost_outlier", "latency_outlier"}


def test_the_extra_costs_by_node_add_up_to_the_excess_over_the_median(planted):
    [finding] = get(planted, "findings", agent="dear_run", kind="cost_outlier")["results"]
    why = get(planted, f"traces/{finding['trace_id']}/cost")
    write, plan = why["nodes"]
    assert (write["node"], plan["node"], write["usual_visits"], why["runs"]) == ("write", "plan", 1, 23)
    assert write["reason"].startswith("replies of") and plan["reason"] is None
    excess = Decimal(why["cost_usd"]) - Decimal(why["median_usd"])
    assert sum(Decimal(node["extra_cost_usd"]) for node in why["nodes"]) == pytest.approx(excess)
    assert why["times_median"] > 40
    assert finding["cost_usd"] == write["cost_usd"]


def test_a_run_with_no_history_still_has_its_cost_by_node(planted):
    [trace] = get(planted, "traces", agent="huge_result")["results"]
    why = get(planted, f"traces/{trace['id']}/cost")
    assert why["median_usd"] is why["times_median"] is None
    assert [(n["node"], n["cost_usd"], n["usual_cost_usd"]) for n in why["nodes"]] == [
        ("agent", trace["cost_usd"], None)
    ]


def test_healthy_runs_raise_nothing(project, settle):
    count = run_healthy(70, seed=1)
    settle()
    assert get(project, "stats")["totals"]["traces"] == count
    # A busy test machine can truly stall a node for a second.
    assert [f["message"] for f in get(project, "findings")["results"] if f["kind"] != "latency_outlier"] == []


def test_a_loop_is_found_while_it_runs_and_its_cost_keeps_up(project, settle):
    found = threading.Event()
    search = tool("search", lambda query, page: f"Page {page} is empty." if page < 11 or found.wait(60) else "")
    graph = react("searcher", replies(*[[("search", {"page": page})] for page in range(14)], "No."), [search])
    runner = threading.Thread(target=ask, args=(graph, "Find it."))
    runner.start()
    try:
        [early] = wait_for(lambda: get(project, "findings")["results"])
    finally:
        found.set()
        runner.join()
    settle()
    [late] = get(project, "findings")["results"]
    assert (early["kind"], early["trace_status"], late["id"], late["trace_status"]) == (
        "loop",
        "running",
        early["id"],
        "ok",
    )
    assert "14 times" in late["message"]
    trace = get(project, f"traces/{late['trace_id']}")
    calls = [span for span in trace["spans"] if span["kind"] == "model"]
    assert Decimal(early["cost_usd"]) < Decimal(late["cost_usd"]) == sum(Decimal(c["cost_usd"]) for c in calls[1:])


@pytest.mark.parametrize("name", [name for name in traffic.NAMES if "runaway" in name])
def test_a_recorded_runaway_is_a_loop_before_its_last_request(project, name):
    traffic.replay(project, name, lambda requests: requests[:-1])
    project.drain()
    [early] = get(project, "findings")["results"]
    assert (early["kind"], early["trace_status"]) == ("loop", "running")
    traffic.replay(project, name, lambda requests: requests[-1:])
    project.drain()
    [late] = get(project, "findings")["results"]
    assert late["id"] == early["id"] and "20 times" in late["message"] and "recursion limit" in late["message"]
    assert late["agent"] == get(project, f"traces/{late['trace_id']}")["agent"]


def test_other_recordings_raise_only_their_tool_errors(make_project):
    projects = {name: make_project() for name in traffic.NAMES if "runaway" not in name}
    for name, project in projects.items():
        traffic.replay(project, name)
    for name, project in projects.items():
        project.drain()
        kinds = [finding["kind"] for finding in get(project, "findings")["results"]]
        assert kinds == ["tool_error"] * traffic.load(name).truth["tool_errors"], name
