import json
from datetime import UTC, datetime, timedelta

from django.utils import timezone

from alerts.models import Budget
from ingest.inbox import prepare
from ingest.models import Batch
from ingest.protocols import events
from operations.erasure import retention
from operations.models import Purge
from tenants.db import maintenance, tenant
from tenants.models import AuditEntry, Project
from tests.data.support import chat, holding, indexed, row_counts
from tests.support import wait_for
from tests.support.spans import T0, Run, get, send
from tests.support.tenants import logged_in
from traces import sql
from traces.models import Rollup, Trace
from traces.rollups.grains import DAY, WEEK


def erase(project, **subject):
    assert project.api.post("erasures", json=subject).status_code == 202
    return wait_for(
        lambda: (orders := get(project, "erasures")["results"]) and all(o["done_at"] for o in orders) and orders
    )


def set_aside(project, *runs):
    body = json.dumps({"events": [event for run in runs for event in run.events]}).encode()
    _, reports, body = prepare(Project.objects.get(pk=project.id), events.decode(body, "application/json"))
    with tenant(project.id):
        return Batch.objects.create(
            project_id=project.id, received_at=timezone.now(), reports=reports, size=len(body), body=body, failure="?"
        )


def ids(project):
    return {trace["id"] for trace in get(project, "traces")["results"]}


def test_an_erased_trace_leaves_only_its_cost_and_does_not_come_back(project, make_project):
    doomed, kept, waiting = chat("zebra", thread_id="zebra"), chat("horse"), chat("mule")
    twin = make_project()
    send(twin, doomed)
    send(project, doomed, kept)
    project.api.post("scores", json={"trace_id": doomed.id, "name": "n", "value": 1, "comment": "zebra"})
    batch = set_aside(project, doomed, waiting)
    assert {"ingest_batch", "traces_bundle", "traces_score"} <= holding(project.id, "zebra")

    assert erase(project, trace_id=doomed.id)[0]["traces"] == 1
    assert holding(project.id, "zebra") == set()
    wait_for(lambda: not indexed(project.id, b"zebra"))
    assert indexed(project.id, b"horse")
    project.api.post(f"pipeline/problems/{batch.pk}/retry").raise_for_status()
    send(project, doomed)
    assert (ids(project), ids(twin)) == ({kept.id, waiting.id}, {doomed.id})
    assert holding(project.id, "zebra") == set()
    assert get(project, "stats")["totals"]["cost_usd"] == "0.0084"


def test_a_trace_can_be_erased_before_it_arrives(project):
    run = chat("zebra")
    erase(project, trace_id=run.id)
    send(project, run)
    assert ids(project) == set()


def test_a_second_instrumentations_report_goes_with_its_call(project):
    run, echo = chat("zebra"), Run()
    send(project, run)
    said = {"gen_ai.operation.name": "chat", "gen_ai.response.id": f"reply-{run.id}", "gen_ai.prompt": "zebra"}
    start = int(T0.timestamp() + 1) * 10**9
    span = {"traceId": echo.id, "spanId": "a" * 16, "name": "chat", "startTimeUnixNano": start}
    span |= {
        "endTimeUnixNano": start + 10**9,
        "attributes": [{"key": k, "value": {"stringValue": v}} for k, v in said.items()],
    }
    project.http.post("/v1/traces", json={"resourceSpans": [{"scopeSpans": [{"spans": [span]}]}]}).raise_for_status()
    project.drain()
    assert erase(project, trace_id=run.id)[0]["traces"] == 2
    assert holding(project.id, "zebra") == set()


def test_an_erased_user_leaves_no_name_and_stragglers_follow(project):
    budget = {"name": "each", "limit_usd": "0.001", "period": "day", "per_user": True}
    project.api.post("budgets", json=budget).raise_for_status()
    now = datetime.now(UTC) - timedelta(seconds=20)
    runs = [chat("zebra", user_id="ada-l", start=now + timedelta(milliseconds=index)) for index in range(5)]
    kept = chat("horse", user_id="bob")
    send(project, *runs[:3], kept)
    set_aside(project, runs[3])
    assert {"alerts_alert", "alerts_spend", "traces_series"} <= holding(project.id, "ada-l")

    assert erase(project, user_id="ada-l")[0]["traces"] == 3
    assert holding(project.id, "ada-l", "zebra") == set()
    assert "ada-l" not in str(list(AuditEntry.objects.filter(organisation__slug=project.org).values()))
    assert [user["id"] for user in get(project, "users")["results"]] == ["bob"]

    later = chat("pony", user_id="ada-l", start=datetime.now(UTC) + timedelta(seconds=1))
    send(project, *runs, later)
    wait_for(lambda: ids(project) == {kept.id, later.id})


def test_a_user_is_erased_under_their_alias_too(project):
    send(project, chat("zebra", user_id="ada@example.com"))
    project.api.patch("data", json={"mask_emails": True})
    send(project, chat("zebra", user_id="ada@example.com"))
    erase(project, user_id="ada@example.com")
    assert ids(project) == set()


def test_retention_deletes_old_traces_and_keeps_their_spend(project):
    now = datetime.now(UTC)
    old = [chat("zebra", start=now - timedelta(days=31, minutes=index), thread_id="t") for index in range(3)]
    young, running = chat("horse", start=now - timedelta(days=29), thread_id="t"), Run(start=old[0].start, seconds=None)
    send(project, *old, young, running)
    assert not retention.expire_some(project.id)
    before = get(project, "stats", interval="day")

    project.api.patch("data", json={"retention_days": 30})
    wait_for(lambda: ids(project) == {young.id, running.id})
    send(project, *old)
    assert holding(project.id, "zebra") == set()
    assert get(project, "stats", interval="day") == before
    assert get(project, "threads")["results"][0]["runs"] == 1


def test_a_batch_is_bounded_by_traces_and_spans(project, monkeypatch):
    send(project, *(chat("zebra") for _ in range(4)))
    with tenant(project.id):
        monkeypatch.setattr(retention, "BATCH_TRACES", 3)
        assert len(retention.small_batch(Trace.objects.all())) == 3
        monkeypatch.setattr(retention, "BATCH_SPANS", 1)
        assert len(retention.small_batch(Trace.objects.all())) == 1


def test_deleting_a_project_spares_rows_at_the_same_place_in_other_partitions(server, project, make_project):
    stranger = make_project()
    with maintenance():
        for each, grain in ((project, DAY), (stranger, WEEK)):
            rows = [{"dimension": 1, "grain": grain, "start": 0, "series": number} for number in range(20_000)]
            sql.insert(Rollup, each.id, rows)
        places = "SELECT ctid FROM traces_rollup WHERE project_id = %s"
        assert sql.run(f"{places} INTERSECT {places}", [project.id, stranger.id])

    owner = logged_in(server.url, project.owner_email)
    assert owner.delete(f"/api/v1/organisations/{project.org}/projects/{project.slug}").status_code == 204
    wait_for(lambda: row_counts(project.id) == {}, every=0.5)
    with tenant(stranger.id):
        assert Rollup.objects.count() == 20_000


def test_a_deleted_project_and_then_its_organisation_leave_no_row(server, project, make_project):
    sibling, stranger = make_project(org=project.org, slug="other"), make_project()
    budget = {"name": "b", "limit_usd": "0.001", "period": "day"}
    logged_in(project.api.base_url, project.owner_email).post("budgets", json=budget | {"scope": "organisation"})
    for each in (project, sibling, stranger):
        each.api.post("budgets", json=budget)
        send(each, chat("zebra", thread_id="t", user_id="u", start=datetime.now(UTC)))
        set_aside(each, chat("zebra"))
    organisation = Project.objects.get(pk=project.id).organisation_id
    owner, path = logged_in(server.url, project.owner_email), f"/api/v1/organisations/{project.org}"

    assert owner.delete(f"{path}/projects/{project.slug}").status_code == 204
    wait_for(lambda: row_counts(project.id) == {}, every=0.5)
    assert project.http.post("/v1/events", json={"events": []}).status_code == 401
    with tenant(sibling.id):
        assert (Trace.objects.count(), Budget.objects.count()) == (1, 2)

    assert owner.delete(path).status_code == 204
    wait_for(lambda: not Purge.objects.filter(swept=False).exists())
    assert row_counts(sibling.id) == {}
    with maintenance():
        assert not Budget.objects.filter(organisation_id=organisation).exists()
    assert len(get(stranger, "traces", q="zebra")["results"]) == 1
