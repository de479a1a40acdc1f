import random
from collections import Counter
from datetime import timedelta
from decimal import Decimal
from itertools import pairwise

import pytest

import wakeline
from tests.graph.agents import researcher, traced
from tests.support.spans import T0, Run, get, send
from tests.support.tenants import add_key


def by_name(nodes):
    return {node["name"]: node for node in nodes}


def by_link(edges):
    return {(edge["source"], edge["target"]): edge for edge in edges}


def walked(path, start=T0, name="walker", seconds=1):
    run = Run(name, start=start, seconds=len(path) * seconds + 1)
    for at, node in enumerate(path):
        run.call(run.node(node, at * seconds, (at + 1) * seconds), at * seconds, at * seconds + 0.5)
    return run


@pytest.fixture(scope="module")
def versions(server, make_project):
    project = make_project()
    with traced(server, project) as run:
        old = wakeline.watch(researcher(), labels={"plan": ("Thinking", "🤔")})
        for rounds in (0, 0, 1, 2):
            run(old, rounds=rounds)
        run(old, rounds=1, fail=True)
        assert wakeline.flush()
        project.drain()
        run(wakeline.watch(researcher(review=True), labels={"plan": "Planning"}), rounds=3)
    (agent,) = get(project, "graph/agents")["results"]
    new, old = agent["versions"]
    assert (old["runs"], new["runs"]) == (5, 1)
    return project, old["version"], new["version"]


def test_real_runs_are_summed_on_their_declared_graph(versions):
    project, old, _ = versions
    graph = get(project, "graph", agent="researcher", version=old)
    nodes, edges = by_name(graph["nodes"]), by_link(graph["edges"])
    visits = {"plan": 8, "search": 4, "escalate": 0, "write": 4, "write/draft": 4, "write/polish": 4}
    assert {name: node["visits"] for name, node in nodes.items()} == visits
    assert [nodes[name]["cost_usd"] for name in ("plan", "write", "write/draft")] == ["0.0224", "0.0112", "0.0112"]
    assert nodes["search"]["errors"] == 1
    assert [edges["plan", to]["probability"] for to in ("search", "write", "escalate")] == [0.5, 0.5, 0]
    assert (edges["plan", "escalate"]["conditional"], edges["search", "plan"]["conditional"]) == (True, False)
    assert (graph["paths"][0]["steps"], graph["paths"][0]["share"]) == ([["plan"], ["write"]], 0.4)
    assert [tuple(ending.values()) for ending in graph["endings"]] == [
        ("write", "ok", 4, 0.8),
        ("search", "error", 1, 0.2),
    ]
    assert sum(graph["steps"]["histogram"]["counts"]) == sum(graph["tokens"]["histogram"]["counts"]) == 5


def test_two_versions_are_compared(versions):
    project, old, new = versions
    comparison = get(project, "graph/compare", agent="researcher", base_version=old, version=new)
    nodes, edges = by_name(comparison["nodes"]), by_link(comparison["edges"])
    assert {name: node["change"] for name, node in nodes.items() if node["change"] != "kept"} == {
        "review": "added",
        "escalate": "removed",
    }
    assert (edges["write", "review"]["change"], edges["write", "__end__"]["change"]) == ("added", "removed")
    assert edges["plan", "search"]["probability"] == {"before": 0.5, "after": 0.75, "difference": 0.25}
    assert nodes["plan"]["cost_usd_per_run"]["difference"] == pytest.approx(0.0028 * (4 - 8 / 5))


def test_a_label_from_the_ui_stands_over_watch_until_it_is_reset(versions):
    project = versions[0]
    where = {"agent": "researcher", "node": "plan"}

    def names():
        return [label["name"] for label in get(project, "graph/labels", agent="researcher")["results"]]

    assert names() == ["Planning"]
    reader = {"Authorization": f"Bearer {add_key(project.id, 'read')}"}
    assert project.api.put("graph/labels", json=where | {"name": "No"}, headers=reader).status_code == 403
    assert project.api.put("graph/labels", json=where | {"name": "思考中"}).status_code == 200
    assert names() == ["思考中"]
    assert project.api.delete("graph/labels", params=where).status_code == 204
    assert names() == ["Planning"]


def test_counts_equal_a_recount_for_any_range(project):
    draw = random.Random(4)
    paths = [draw.choices("abcd", k=draw.randint(1, 6)) for _ in range(80)]
    runs = [walked(path, T0 + timedelta(seconds=draw.uniform(0, 3 * 86400))) for path in paths]
    send(project, *runs, walked("xy", name="another"))
    for hours in [(-1, 99), *(sorted(draw.uniform(0, 72) for _ in "ab") for _ in range(4))]:
        start, end = (T0 + timedelta(hours=hour) for hour in hours)
        inside = [path for path, run in zip(paths, runs, strict=True) if start <= run.start < end]
        graph = get(project, "graph", agent="walker", **{"from": start.isoformat(), "to": end.isoformat()})
        assert graph["runs"] == len(inside)
        assert {n["name"]: n["visits"] for n in graph["nodes"]} == Counter(node for path in inside for node in path)
        links = Counter(link for path in inside for link in pairwise(["__start__", *path, "__end__"]))
        assert {link: edge["count"] for link, edge in by_link(graph["edges"]).items()} == links
        assert {e["node"]: e["count"] for e in graph["endings"]} == Counter(path[-1] for path in inside)
        assert graph["path_count"] == len(set(map(tuple, inside)))
    graph = get(project, "graph")
    assert sum(Decimal(node["cost_usd"]) for node in graph["nodes"]) == Decimal("0.0028") * sum(map(len, paths))
    commonest = graph["paths"][0]
    assert len(get(project, "traces", filter=f"path:{commonest['id']}")["results"]) == commonest["count"]


def test_two_time_ranges_are_compared(project):
    later = T0 + timedelta(days=1)
    send(project, walked("ab"), walked("ab"), walked("ab", later, seconds=2), walked("ac", later, seconds=2))
    comparison = get(project, "graph/compare", base_to=later.isoformat(), **{"from": later.isoformat()})
    nodes = by_name(comparison["nodes"])
    assert nodes["c"]["change"] == "added"
    assert nodes["a"]["p95_ms"]["difference"] == pytest.approx(1000, rel=0.05)
    assert by_link(comparison["edges"])["a", "b"]["probability"]["difference"] == -0.5
    assert project.api.get("graph/compare").status_code == 400


def test_mermaid_keeps_names_as_text(project):
    send(project, walked(["end", 'a"] --> <b>#', "天气"]))
    assert project.api.get("graph/mermaid").text.splitlines() == [
        "flowchart TD",
        '    n0(["end"])',
        '    n1(["start"])',
        '    n2["a#34;#93; --#62; #60;b#62;#35; ×1"]',
        '    n3["end ×1"]',
        '    n4["天气 ×1"]',
        '    n1 -->|"1 (100%)"| n3',
        '    n2 -->|"1 (100%)"| n4',
        '    n3 -->|"1 (100%)"| n2',
        '    n4 -->|"1 (100%)"| n0',
    ]


def test_a_project_with_no_runs_has_an_empty_graph(project):
    graph = get(project, "graph", agent="nobody")
    assert (graph["nodes"], graph["edges"], graph["steps"]) == ([], [], None)
