import os

from ingest.writing import writing
from tenants.models import Project
from tests.data.support import chat
from tests.support import wait_for
from tests.support.spans import get, post, send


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
