from datetime import timedelta
from decimal import Decimal

import pytest

from ingest.writing import writing
from insights.findings.models import Finding
from insights.findings.store import MAX_PER_RUN
from tenants.db import tenant
from tests.support.spans import T0, Run, get, send
from tests.support.tenants import add_key
from traces.models import Trace


def failing(minute=0, agent="shop", node="tools", tools=("stock",), seconds=10, model="gpt-4.1"):
    run = Run(agent, start=T0 + timedelta(minutes=minute), seconds=seconds)
    run.call(None, 0, 0.5)
    parent = run.node(node)
    for name in tools:
        run.span(name, parent, kind="tool", status="error", message="Timeout: <b>no</b> answer")
    run.call(None, 3, 4, model=model)
    return run


def groups(project, **filters):
    return get(project, "findings/groups", **filters)["results"]


def change(project, group, state):
    return project.api.patch(f"findings/groups/{group['id']}", json={"state": state})


def test_groups_count_by_agent_kind_and_node_within_a_range(project):
    runs = [failing(0), failing(5), failing(9), failing(1, node="other"), failing(2, agent="billing")]
    send(project, *runs)
    send(project, *runs)
    assert [(g["agent"], g["node"], g["count"]) for g in groups(project)] == [
        ("shop", "tools", 3),
        ("billing", "tools", 1),
        ("shop", "other", 1),
    ]
    group = groups(project)[0]
    assert (group["first_seen"], group["last_seen"]) == ("2026-08-03T12:00:01Z", "2026-08-03T12:09:01Z")
    assert Decimal(group["cost_usd"]) == 3 * Decimal("0.0028") and group["latest"]["trace_id"] == runs[2].id
    [narrow] = groups(project, **{"from": "2026-08-03T12:03:00Z", "to": "2026-08-03T12:09:01Z"})
    assert (narrow["count"], narrow["latest"]["trace_id"]) == (1, runs[1].id)


def test_a_group_with_a_run_still_going_comes_first(project):
    going = failing(0, agent="old", seconds=None)
    send(project, going, failing(1, agent="old"), failing(5, agent="new"))
    assert [group["agent"] for group in groups(project)] == ["old", "new"]
    assert groups(project)[0]["latest"]["trace_id"] == going.id


@pytest.mark.parametrize("path", ["findings", "findings/groups"])
def test_pages_give_each_row_once(project, path):
    send(project, *(failing(agent=f"agent-{number}") for number in range(7)))
    page, seen = {"next": f"{path}?limit=3"}, []
    while page["next"]:
        page = get(project, page["next"])
        seen += [row["agent"] for row in page["results"]]
    assert sorted(seen) == [f"agent-{number}" for number in range(7)]


def test_a_resolved_group_comes_back_and_a_muted_one_does_not(project):
    first = failing()
    send(project, first)
    [group] = groups(project)
    assert change(project, group, "resolved").json() == {"id": group["id"], "state": "resolved"}
    send(project, first)
    assert groups(project, state="open") == []
    send(project, failing(1))
    assert [(g["count"], g["came_back"]) for g in groups(project, state="open")] == [(2, True)]
    change(project, group, "muted")
    send(project, failing(2))
    assert [(g["count"], g["state"]) for g in groups(project)] == [(3, "muted")]
    assert get(project, "findings")["results"] == []
    assert len(get(project, "findings", state="muted")["results"]) == 3


def test_only_a_writer_of_the_project_changes_a_group(project, make_project):
    send(project, failing())
    [group] = groups(project)
    assert change(make_project(), group, "muted").status_code == 404
    assert change(project, group, "gone").json()["fields"].keys() == {"state"}
    project.api.headers["Authorization"] = f"Bearer {add_key(project.id, 'read')}"
    assert change(project, group, "muted").status_code == 403
    assert groups(project)[0]["state"] == "open"


@pytest.mark.parametrize("query", ["kind=odd", "trace_id=1", "group=x", "cursor=x", "agent=%00", "limit=0"])
def test_a_bad_query_is_refused(project, query):
    assert project.api.get(f"findings?{query}").status_code == 400


def test_an_unknown_cost_is_not_zero(project):
    send(project, failing(model="home-made"))
    assert [group["cost_usd"] for group in groups(project)] == [None]


def test_one_run_keeps_a_bounded_number_of_findings(project):
    run = failing(tools=[f"tool-{number}" for number in range(80)])
    send(project, run)
    assert len(get(project, "findings", trace_id=run.id, limit=500)["results"]) == MAX_PER_RUN


def test_deleting_a_trace_deletes_its_findings(project):
    send(project, failing())
    with writing(project.id) as writer:
        writer.remove(list(Trace.objects.filter(project_id=project.id)))
    with tenant(project.id):
        assert not Finding.objects.exists()
    assert groups(project) == []
