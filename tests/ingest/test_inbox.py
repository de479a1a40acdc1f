from datetime import timedelta

import zstandard
from django.db.models import F

from ingest import inbox
from ingest.digest import MAX_TRIES
from ingest.models import Batch
from ingest.parcels import Parcel
from ingest.protocols.limits import MAX_BODY_BYTES
from ingest.waking import client
from tenants.db import tenant
from tests.support import wait_for
from tests.support.spans import Run, get, post
from traces.models import Trace
from traces.packing import pack
from traces.records import Report
from traces.store import Arrival


def test_a_malformed_body_is_refused_by_field_and_listed(project):
    reply = project.http.post("/v1/events", json={"events": 5})
    assert reply.status_code == 400
    assert "events" in reply.json()["detail"]
    [problem] = get(project, "pipeline/problems")["results"]
    assert (problem["kind"], problem["retryable"]) == ("refused", False)


def test_oversized_bodies_are_refused(project):
    megabyte = bytes(1_000_000)
    chunks = (megabyte for _ in range(MAX_BODY_BYTES // len(megabyte) + 2))
    assert project.http.post("/v1/events", content=chunks).status_code == 413
    squeezer = zstandard.ZstdCompressor().compressobj()
    bomb = b"".join(squeezer.compress(megabyte) for _ in range(1000)) + squeezer.flush()
    assert project.http.post("/v1/events", content=bomb, headers={"content-encoding": "zstd"}).status_code == 413
    assert project.api.post("scores", content=megabyte * 5).status_code == 413


def test_one_bad_span_loses_no_neighbour(project):
    run = Run()
    run.call()
    receipt = post(project, [*run.events, {"type": "end", "trace_id": run.id}])
    assert (receipt["accepted"], len(receipt["rejected"])) == (2, 1)
    project.drain()
    assert get(project, f"traces/{run.id}")["span_count"] == 2


def stored(project, *bodies):
    """Commits batches and wakes nobody, as when Redis is down."""
    with tenant(project.id):
        inbox.insert([inbox.Posting(project.id, 1, body) for body in bodies])
        return list(Batch.objects.filter(project_id=project.id).order_by("id").values_list("id", flat=True))


def one_span(trace_id):
    return pack(Parcel([Arrival(trace_id, [Report("ab" * 8, None, "run", None, 10**15, 10**15 + 1, "ok")], [])]))


def test_a_failing_batch_is_set_aside_alone_and_can_be_retried(project):
    bad = stored(project, *[one_span("a" * 32)] * 70, b"\x09 from a newer version", *[one_span("b" * 32)] * 30)[70]
    assert project.drain()["failed"] == 1
    assert get(project, "stats")["totals"]["traces"] == 2
    [problem] = get(project, "pipeline/problems")["results"]
    assert problem["id"] == bad
    assert "format 9" in problem["reason"]

    with tenant(project.id):
        Batch.objects.filter(id=bad).update(body=one_span("c" * 32))
    assert project.api.post(f"pipeline/problems/{bad}/retry").status_code == 202
    assert project.drain()["failed"] == 0
    assert get(project, "stats")["totals"]["traces"] == 3


def test_a_batch_that_kept_killing_its_worker_is_set_aside(project):
    with tenant(project.id):
        killer, _ = stored(project, one_span("a" * 32), one_span("b" * 32))
        client().set(f"wakeline:digesting:{project.id}", f"{killer} {killer} {MAX_TRIES}")
    assert project.drain()["failed"] == 1
    assert [trace["id"] for trace in get(project, "traces")["results"]] == ["b" * 32]


def test_a_quiet_run_turns_incomplete_and_a_heartbeat_revives_it(project):
    run = Run(seconds=None, thread_id="t")
    run.node("think", end=None)
    post(project, run.events)
    wait_for(lambda: get(project, f"traces/{run.id}")["current_node"] == "think")
    with tenant(project.id):
        Trace.objects.filter(project_id=project.id).update(heard_at=F("heard_at") - timedelta(minutes=1))
    wait_for(lambda: get(project, f"traces/{run.id}")["status"] == "incomplete")
    assert get(project, "threads/t")["status"] == "failed"

    post(project, [], alive=[run.id, "f" * 32])
    wait_for(lambda: get(project, f"traces/{run.id}")["status"] == "running")
    assert [group["group"] for group in get(project, "stats", group_by="status")["groups"]] == ["running"]
    assert get(project, "stats")["totals"]["traces"] == 1
