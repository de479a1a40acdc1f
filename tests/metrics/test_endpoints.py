from concurrent.futures import ThreadPoolExecutor

import pytest
from django.conf import settings
from django.test import Client, override_settings
from prometheus_client.parser import text_string_to_metric_families
from websockets.sync.client import connect

from ingest.models import Batch
from ingest.writing import writing
from tenants.db import tenant
from tests.support import wait_for
from tests.support.spans import T0, Run, get, send
from traces.models import Rollup, Trace

AWKWARD = 'shop "東京" \\'


def samples(reply):
    assert reply.status_code == 200, reply.text
    return {
        (sample.name.removeprefix("wakeline_"), *(value for _, value in sorted(sample.labels.items()))): sample.value
        for family in text_string_to_metric_families(reply.text)
        for sample in family.samples
    }


def platform(project):
    return samples(project.http.get("/api/metrics", headers={"Authorization": f"Bearer {settings.METRICS_TOKEN}"}))


def two_steps(agent="shop", **fields):
    run = Run(agent, **{"seconds": 7} | fields)
    run.call(run.node("plan", 0, 2), 0, 2)
    run.span("stock", run.node("act", 2, 2.2), 2, 2.1, kind="tool", status="error")
    return run


def test_a_projects_metrics_agree_with_its_traces(project, make_project):
    send(project, two_steps(AWKWARD), two_steps(AWKWARD), two_steps(AWKWARD, status="error"), two_steps(seconds=None))
    found = samples(project.api.get("metrics"))
    expected = {
        ("runs_total", "ok"): 2,
        ("runs_total", "error"): 1,
        ("run_duration_seconds_bucket", "5.0"): 0,
        ("run_duration_seconds_bucket", "10.0"): 3,
        ("run_steps_sum",): 6,
        ("steps_total", "plan"): 3,
        ("node_duration_seconds_bucket", "0.25", "act"): 3,
        ("node_transitions_total", "plan", "act"): 3,
        ("node_transitions_total", "act", "__end__"): 2,
        ("tool_errors_total", "stock"): 3,
        ("model_calls_total", "gpt-4.1"): 3,
        ("input_tokens_total", "gpt-4.1"): 3000,
        ("cost_usd_total", "gpt-4.1"): 0.0084,
    }
    assert {key: found[key[0], AWKWARD, *key[1:]] for key in expected} == expected
    assert found["run_duration_seconds_sum", AWKWARD] == pytest.approx(21, rel=0.02)
    assert (found["runs_running",], found["findings_open", "tool_error"]) == (1, 2)
    assert ("runs_total", "shop", "running") not in found
    cost = sum(value for key, value in found.items() if key[0] == "cost_usd_total")
    assert cost == pytest.approx(float(get(project, "stats")["totals"]["cost_usd"]))
    assert not any(samples(make_project().api.get("metrics")).values())


def test_counters_survive_falling_totals_and_scrapes_at_once(project):
    send(project, two_steps(), two_steps())
    with ThreadPoolExecutor(4) as pool:
        before, *others = pool.map(lambda _: samples(project.api.get("metrics")), range(4))
    assert others == [before] * 3
    with writing(project.id) as writer:
        writer.remove(list(Trace.objects.filter(project_id=project.id)))
        Rollup.objects.filter(project_id=project.id).delete()
    assert get(project, "stats")["totals"]["traces"] == 0
    assert samples(project.api.get("metrics")) == before | {("findings_open", "tool_error"): 0}
    send(project, two_steps())
    assert samples(project.api.get("metrics"))["runs_total", "shop", "ok"] == 3


def test_the_platforms_metrics_need_the_operators_token(project):
    assert project.http.get("/api/metrics").status_code == 401
    assert Client().get("/api/metrics").status_code == 401
    with override_settings(METRICS_TOKEN=""):
        assert Client().get("/api/metrics").status_code == 404


def test_the_platforms_metrics_follow_spans_failures_and_sockets(server, project):
    before = platform(project)
    send(project, two_steps())
    with tenant(project.id):
        batch = Batch.objects.create(project_id=project.id, received_at=T0, reports=1, size=1, failure="No.", body=b"")
    after = platform(project)
    with tenant(project.id):
        batch.delete()
    assert after["platform_spans_total",] >= before["platform_spans_total",] + 5
    assert after["platform_inbox_batches", "failed"] == before["platform_inbox_batches", "failed"] + 1

    wait_for(lambda: platform(project)["platform_sockets",] == 0)
    feed = f"{server.url.replace('http', 'ws')}/ws/projects/{project.org}/{project.slug}/"
    options = {"additional_headers": {"x-api-key": project.key}, "proxy": None}
    with connect(feed, **options), connect(feed, **options):
        wait_for(lambda: platform(project)["platform_sockets",] == 2)
    wait_for(lambda: platform(project)["platform_sockets",] == 0)
