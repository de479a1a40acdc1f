from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta

import pytest
from django.db.models import F

import wakeline
from alerts.models import Spend
from tenants.db import tenant
from tenants.models import AuditEntry
from tests.alerts.looping import CALL_TOKENS, Looper
from tests.alerts.support import budget, change, costing, create
from tests.support import wait_for
from tests.support.spans import Run, get, post, send
from tests.support.tenants import add_key, add_member, logged_in


@pytest.fixture
def connect(server, project, monkeypatch):
    """Starts the SDK afresh, as a new process would, with a key that can only ingest."""
    monkeypatch.setattr("wakeline.brake.MAX_WAIT_S", 30)  # a busy machine may not answer in 250 ms
    yield lambda: wakeline.init(server.url, add_key(project.id, "ingest"))
    wakeline.shutdown()


def orders(project, **ask):
    return post(project, [], brake=ask).get("brake", {})


def ended(project, agent):
    assert wakeline.flush(60)
    project.drain()
    return get(project, f"traces/{agent.trace_id}")


def test_the_stop_button_stops_a_loop_which_can_resume(project, connect):
    connect()
    agent, member = Looper(), add_member(project.org, "member")
    base, path = str(project.api.base_url), f"traces/{agent.trace_id}/stop"
    with ThreadPoolExecutor() as pool:
        running = pool.submit(agent.run)
        wait_for(lambda: agent.calls and project.api.get(path).status_code == 200)
        assert logged_in(base, add_member(project.org, "viewer")).post(path).status_code == 403
        assert logged_in(base, member).post(path).status_code == 202
    reason = f"Stopped from Wakeline by {member}."
    assert running.result() == reason
    trace = ended(project, agent)
    assert (trace["status"], trace["message"], trace["model_calls"]) == ("stopped", reason, agent.calls)
    assert get(project, path)["ordered_by"] == member
    assert AuditEntry.objects.get(action="trace.stopped", target=agent.trace_id).actor == member
    assert project.api.post(path).status_code == 409
    assert agent.resume(2) == trace["model_calls"] + 2


def test_an_enforced_budget_stops_a_loop_until_it_is_raised(project, connect):
    made = budget(project, limit_usd="0.05", enforce=True)
    connect()
    agent = Looper()
    assert agent.run() == 'The budget "Daily" ($0.05 a day) is used up.'
    trace = ended(project, agent)
    assert trace["status"] == "stopped"
    assert trace["model_calls"] == agent.calls >= 5

    connect()
    newcomer = Looper()
    assert "used up" in newcomer.run()
    assert newcomer.calls == 0

    change(project, f"budgets/{made['id']}", limit_usd=1000)
    wait_for(lambda: Looper(turns=1).run() is None)
    assert agent.resume(2) == trace["model_calls"] + 2


@pytest.mark.parametrize(("limits", "calls"), [({"steps": 3}, 3), ({"tokens": 2 * CALL_TOKENS}, 2)])
def test_a_limit_set_in_the_app_stops_a_loop(project, connect, limits, calls):
    project.api.put("limits", json={"agent": "looper", **limits}).raise_for_status()
    connect()
    agent = Looper(limits={"steps": 50})
    assert "reached its limit" in agent.run()
    assert (agent.calls, ended(project, agent)["status"]) == (calls, "stopped")
    [listed] = get(project, "limits")["results"]
    assert (listed["limits"], listed["from_code"]) == (limits, {"steps": 50})
    project.api.put("limits", json={"agent": "looper"}).raise_for_status()
    wait_for(lambda: orders(project) == {})


def test_a_cost_limit_from_watch_is_judged_by_the_servers_prices(project, connect):
    create(project.api, "prices", pattern="house-model", input=20, output=20)
    connect()
    agent = Looper(model="house-model", limits={"cost_usd": 0.5})
    assert agent.run() == "The run reached its limit of $0.5."
    assert float(ended(project, agent)["cost_usd"]) == pytest.approx(agent.calls * 0.1)
    assert agent.calls >= 5


@pytest.mark.parametrize(
    ("scope", "spared"),
    [
        ({"agent": "looper"}, {"name": "other"}),
        ({"model": "gpt-4.1-2025-04-14"}, {"model": "gpt-4.1-mini"}),
        ({"per_user": True}, {"user_id": "bo"}),
    ],
)
def test_a_budget_refuses_only_what_it_covers(project, connect, scope, spared):
    budget(project, enforce=True, **scope)
    budget(project, name="Only warns")
    send(project, costing(1, "looper", user_id="ann"))
    wait_for(lambda: orders(project))
    connect()
    spared = dict(spared)
    user_id = spared.pop("user_id", "ann")
    assert Looper(turns=2, **spared).run(user_id) is None
    refused = Looper()
    assert '"Daily"' in refused.run("ann")
    assert refused.calls == 0


def test_a_user_whose_id_is_masked_is_still_refused(project):
    project.api.patch("data", json={"mask_emails": True}).raise_for_status()
    made = budget(project, per_user=True, enforce=True)
    send(project, costing(1, user_id="ann@example.com"))
    assert "ann@" not in get(project, f"budgets/{made['id']}/burn")["users"][0]["user_id"]
    [block] = wait_for(lambda: orders(project, users=["ann@example.com", "bo@example.com"]))["blocks"]
    assert block["users"] == ["ann@example.com"]


def test_an_organisations_budget_brakes_its_other_projects_until_the_period_turns(project, make_project):
    sibling, stranger = make_project(org=project.org, slug="other"), make_project()
    owner = logged_in(str(project.api.base_url), project.owner_email)
    create(owner, "budgets", name="All", limit_usd=1, period="week", scope="organisation", enforce=True)
    send(project, costing(1))
    [block] = wait_for(lambda: orders(sibling))["blocks"]
    assert 0 < block["seconds_left"] <= 7 * 86_400
    assert orders(stranger) == {}
    with tenant(project.id):
        Spend.objects.update(start=F("start") - timedelta(weeks=1), end=F("end") - timedelta(weeks=1))
    wait_for(lambda: orders(sibling) == {})


def test_a_run_of_another_client_says_that_it_cannot_be_stopped(project):
    trace_id, now_ns = "ab" * 16, int(datetime.now(UTC).timestamp() * 1e9)
    span = {"traceId": trace_id, "spanId": "01" * 8, "parentSpanId": "02" * 8, "name": "step"}
    span |= {"startTimeUnixNano": now_ns - 10**9, "endTimeUnixNano": now_ns}
    project.http.post("/v1/traces", json={"resourceSpans": [{"scopeSpans": [{"spans": [span]}]}]}).raise_for_status()
    project.drain()
    reply = project.api.post(f"traces/{trace_id}/stop")
    assert reply.status_code == 409
    assert "Wakeline SDK" in reply.json()["detail"]


def test_an_order_stays_in_its_project_and_a_bad_ask_loses_no_events(project, make_project):
    run = Run(start=datetime.now(UTC), seconds=None)
    assert post(project, run.events, alive=[run.id], brake={"runs": 7})["accepted"] == 1
    project.drain()
    assert project.api.post(f"traces/{run.id}/stop").status_code == 202
    assert list(wait_for(lambda: orders(project, runs=[run.id]))["stop"]) == [run.id]
    assert orders(project, runs=["0" * 32]) == orders(make_project(), runs=[run.id]) == {}
