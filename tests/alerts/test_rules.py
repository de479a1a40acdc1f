from datetime import UTC, datetime, timedelta

import pytest

from alerts.models import Rule
from alerts.rules import checking
from tenants.db import tenant
from tests.alerts.support import alerts, change, costing, create, settled
from tests.support import wait_for
from tests.support.spans import Run, get, send


def rule(project, kind, **fields):
    return create(project.api, "rules", name="Watch", kind=kind, **fields)


def check(project, made, minutes=0):
    """Checks now, as if this many minutes had passed, and gives the kinds of all alerts so far."""
    with tenant(project.id):
        row = Rule.objects.select_for_update().get(pk=made["id"])
        checking.check(row, datetime.now(UTC) + timedelta(minutes=minutes))
        Rule.objects.filter(pk=row.pk).update(check_at=None)  # else the worker would check too, at the real time
    return [alert["kind"].removeprefix("rule.") for alert in alerts(project)]


def runs(count, agent="support", ago_s=30, **fields):
    return [Run(agent, start=datetime.now(UTC) - timedelta(seconds=ago_s), **fields) for _ in range(count)]


def test_error_rate_fires_and_resolves_without_flapping(server, project):
    send(project, *runs(4, status="error"), *runs(20, "other", status="error"))
    made = rule(project, "error_rate", threshold=40, minutes=30, agent="support")
    assert check(project, made) == [], "too few runs to judge"
    send(project, *runs(6))
    assert check(project, made) == ["fired"]
    for minute in range(2):
        send(project, *runs(2))
        assert check(project, made, 4 * minute) == ["fired"]
        assert get(project, f"rules/{made['id']}")["clear_since"]
        send(project, *runs(2, status="error"))
        assert check(project, made, 4 * minute + 2) == ["fired"]
    send(project, *runs(30))
    assert check(project, made, 12) == check(project, made, 21) == ["fired"]
    assert check(project, made, 22) == ["fired", "resolved"]
    assert settled(project, 2)[0]["text"] == "4 of 10 runs of support failed (40%) in the last 30 minutes."
    assert len(server.mail.to(project.owner_email)) == 2


@pytest.mark.parametrize(("subject", "p95_ms"), [({}, 10_000), ({"node": "plan"}, 4000), ({"model": "gpt-4.1"}, 2000)])
def test_latency_of_an_agent_a_node_or_a_model(project, subject, p95_ms):
    traffic = runs(10)
    for run in traffic:
        run.call(run.node("plan", 1, 5), 1, 3, model="gpt-4.1-2025-04-14")
        run.call(run.node("slow", 1, 9), 1, 8, model="o3")
    send(project, *traffic)
    made = rule(project, "latency", threshold=p95_ms * 1.1, **subject)
    assert check(project, made) == []
    change(project, f"rules/{made['id']}", threshold=p95_ms * 0.9)
    assert check(project, made) == ["fired"]
    assert alerts(project)[0]["data"]["value"] == pytest.approx(p95_ms, rel=0.02)


def test_a_costly_run_is_reported_once_while_it_runs(project):
    send(project, costing(9))
    made = rule(project, "run_cost", threshold=1)
    run = Run("support", start=datetime.now(UTC), seconds=None)
    run.call(tokens=(500_000, 0))
    send(project, run, costing(0.99))
    [alert] = wait_for(lambda: alerts(project))
    assert [each["trace_id"] for each in alert["data"]["runs"]] == [run.id]
    assert "$1.00 so far" in alert["text"]
    run.call(begin=3, end=4, tokens=(500_000, 0))
    send(project, run)
    assert check(project, made) == ["fired"]


def test_silence_fires_and_resolves_when_runs_are_back(project):
    made = rule(project, "silence", minutes=60)
    assert check(project, made, 59) == []
    assert check(project, made, 61) == check(project, made, 90) == ["fired"]
    send(project, *runs(1, ago_s=-90 * 60))
    check(project, made, 91)
    assert check(project, made, 101) == ["fired", "resolved"]


def test_each_waiting_thread_is_reported_once(project):
    send(project, *runs(1, thread_id="t1", status="interrupted", message="Refund $40?"))
    made = rule(project, "waiting", minutes=30)
    assert check(project, made, 29) == []
    assert check(project, made, 31) == check(project, made, 32) == ["fired"]
    assert alerts(project)[0]["data"]["runs"][0]["detail"] == "Refund $40?"
    send(project, *runs(1, thread_id="t2", status="interrupted"))
    assert check(project, made, 33) == ["fired", "fired"]
    send(project, *runs(1, ago_s=5, thread_id="t1"), *runs(1, ago_s=5, thread_id="t2"))
    check(project, made, 34)
    assert check(project, made, 44) == ["fired", "fired", "resolved"]


def test_a_new_finding_of_a_chosen_kind_alerts(project):
    wanted = rule(project, "finding", finding_kinds=["tool_error"])
    rule(project, "finding", finding_kinds=["loop"])
    rule(project, "finding", agent="other")
    rule(project, "finding", enabled=False)
    [run] = runs(1)
    run.span("lookup", run.node("act"), kind="tool", status="error", message="KeyError: 7")
    send(project, run)
    [alert] = wait_for(lambda: alerts(project))
    assert (alert["rule_id"], alert["data"]["runs"][0]["trace_id"]) == (wanted["id"], run.id)
