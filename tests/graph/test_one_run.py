import pytest
from msgspec import Raw

from insights.graphs.state import step_changes
from tests import traffic
from tests.graph.agents import chain, fan_out, researcher, traced
from tests.support.spans import get


@pytest.fixture(scope="module")
def runs(server, make_project):
    project = make_project()
    with traced(server, project) as run:
        ids = {
            "parallel": run(chain("a", "bc", "d").compile(name="diamond")),
            "sent": run(fan_out()),
            "loop": run(researcher(), rounds=2),
            "straight": run(researcher(), rounds=0),
            "failed": run(researcher(), rounds=1, fail=True),
        }
    return lambda name, path="": get(project, f"traces/{ids[name]}/graph{path}")


def taken(graph):
    return {f"{edge['source']}>{edge['target']}": edge["count"] for edge in graph["edges"] if edge["count"]}


def changes(runs, name, node):
    step = next(step for step in runs(name)["steps"] if step["node"] == node)
    return [tuple(change.values()) for change in runs(name, f"/steps/{step['span_id']}")["changes"]]


def test_parallel_nodes_have_no_edge_between_them(runs):
    graph = runs("parallel")
    assert taken(graph) == dict.fromkeys(["__start__>a", "a>b", "a>c", "b>d", "c>d", "d>__end__"], 1)
    assert (graph["steps"][0]["next"], graph["steps"][-1]["came_from"]) == (["b", "c"], ["b", "c"])


def test_send_runs_each_branch_twice(runs):
    graph = runs("sent")
    assert {node["name"]: node["visits"] for node in graph["nodes"]} == {"a": 1, "b": 2, "c": 2}
    assert (taken(graph)["a>b"], taken(graph)["a>c"]) == (2, 2)
    assert [kind for _, kind, _, _ in changes(runs, "sent", "b")] == ["wrote"]  # its input was not the state


def test_a_loop_and_a_subgraph(runs):
    graph = runs("loop")
    assert [step["node"] for step in graph["steps"]] == [
        *["plan", "search", "plan", "search", "plan"],
        *["write", "write/draft", "write/polish"],
    ]
    assert {node["name"]: node["parent"] for node in graph["nodes"]}["write/draft"] == "write"
    assert taken(graph)["search>plan"] == 2
    assert [step["cost_usd"] for step in graph["steps"][-3:]] == ["0.0028", "0.0028", None]


def test_a_run_is_drawn_on_what_its_agent_is_known_to_do(runs):
    graph = runs("straight")
    assert {node["name"]: node["visits"] for node in graph["nodes"]}["search"] == 0
    assert "plan>search" not in taken(graph)


def test_a_step_shows_what_it_changed(runs):
    assert changes(runs, "loop", "search") == [("rounds", "changed", 2, 1)]
    assert changes(runs, "loop", "plan") == [("notes[0]", "added", None, "planned")]
    assert changes(runs, "parallel", "d") == [("notes[3]", "added", None, "d")]
    assert changes(runs, "loop", "write/polish") == changes(runs, "failed", "search") == []
    assert [(step["status"], step["next"]) for step in runs("failed")["steps"]] == [("ok", ["search"]), ("error", [])]


@pytest.mark.parametrize("name", ["langsmith-react", "langfuse-router", "openinference-react", "openllmetry-router"])
def test_other_clients_give_a_graph_and_state(project, name):
    traffic.replay(project, name)
    project.drain()
    trace = get(project, f"traces/{get(project, 'traces')['results'][0]['id']}")
    steps = get(project, f"traces/{trace['id']}/graph")["steps"]
    assert [step["node"] for step in steps if "/" not in step["node"]] == trace["path"] != []
    state = get(project, f"traces/{trace['id']}/graph/steps/{steps[0]['span_id']}")
    assert state["changes"]
    assert {change["path"].partition("[")[0] for change in state["changes"]}.isdisjoint({"", "outputs", "kwargs"})
    assert project.api.get(f"traces/{trace['id']}/graph/steps/beef").status_code == 404


@pytest.mark.parametrize(
    ("before", "update", "after", "expected"),
    [
        ('{"a":{"b":1,"c":2}}', '{"a":{"b":3}}', '{"a":{"b":3}}', ["a.b changed 3", "a.c removed"]),
        ('{"m":[1,2,3]}', '{"m":[4]}', '{"m":[2,3,4]}', ["m[0] removed", "m[3] added 4"]),
        ('{"n":1}', '{"goto":"x","update":{"n":2}}', '{"n":2,"other":1}', ["n changed 2"]),
        ('{"update":1}', '{"update":2}', '{"update":2}', ["update changed 2"]),
        ('{"n":1}', '{"n":0.12345678901234567890123}', None, ["n wrote 0.12345678901234567890123"]),
        ('"text"', '"more"', None, [' wrote "more"']),
    ],
)
def test_differences(before, update, after, expected):
    found = step_changes(*(text and Raw(text) for text in (before, update, after)))
    assert [f"{c.path} {c.kind} {bytes(c.after or b'').decode()}".rstrip() for c in found] == expected
