import os

from ingest.writing import writing
from tenants.db import tenant
from tenants.models import Project
from tests.data.support import chat
from tests.support import wait_for
from tests.support.spans import Run, get, post, send
from traces.models import MAX_SPANS, Trace


def attempt(project, runs=1):
    return project.http.post("/v1/events", json={"events": [e for _ in range(runs) for e in chat("hi").events]})


def test_a_project_past_its_rate_is_told_to_wait_and_others_are_not(project, make_project):
    Project.objects.filter(pk=project.id).update(max_spans_per_minute=10)
    assert attempt(project).status_code == 202
    assert attempt(project, runs=10).status_code == 202  # larger than the limit, yet not refused for ever
    refused = attempt(project)
    assert (refused.status_code, "retry-after" in refused.headers) == (429, True)
    assert "10 spans a minute" in refused.json()["detail"]
    send(make_project(), chat("hi"))

    Project.objects.filter(pk=project.id).update(max_spans_per_minute=1000)
    wait_for(lambda: attempt(project).status_code == 202, every=0.5)
    project.drain()
    assert get(project, "stats")["totals"]["traces"] == 12


def test_a_full_backlog_refuses_one_project_until_it_is_digested(project, make_project):
    Project.objects.filter(pk=project.id).update(max_backlog_mb=1)
    other = make_project()
    with writing(project.id):  # holds up this project's digest
        post(project, chat(os.urandom(1_500_000).hex()).events[:1])
        wait_for(lambda: attempt(project).status_code == 429, every=0.5)
        assert attempt(other).status_code == 202
    wait_for(lambda: attempt(project).status_code == 202, every=0.5)


def test_a_full_trace_takes_only_its_end_and_its_neighbours_are_kept(project):
    full, other = Run(seconds=None), chat("hi")
    send(project, full)
    late = full.span("late", full.root)

    def is_refused():
        project.drain()
        with tenant(project.id):
            Trace.objects.update(span_count=MAX_SPANS)
        return post(project, [late])["rejected"]

    wait_for(is_refused, every=0.5)
    receipt = post(project, [late, *Run(trace_id=full.id).events, *other.events])
    assert (receipt["accepted"], len(receipt["rejected"])) == (5, 1)
    assert "limit of 200,000 spans" in receipt["rejected"][0]
    project.drain()
    assert [trace["status"] for trace in get(project, "traces")["results"]] == ["ok", "ok"]
