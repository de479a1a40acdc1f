"""Any order, batching, repetition or concurrency of the same events gives the totals of a plain recount."""

import json
import random
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime, timedelta

import pytest

from ingest.parcels import wrap
from ingest.protocols import events
from ingest.writing import writing
from tenants.models import Project
from tests.ingest import traffic
from tests.ingest.traffic import check_totals, subset
from tests.support.spans import T0, get, post


def digest_now(project, batch):
    """One digest for each batch, which a server under load would join."""
    with writing(project.id) as writer:
        writer.add(wrap(events.decode(json.dumps({"events": batch}).encode(), "application/json"), Project()).arrivals)


def check(project, runs):
    check_totals(project, runs)
    for run in runs:
        trace = get(project, f"traces/{run.id}")
        assert trace["path"] == run.nodes
        assert {(edge["source"], edge["target"]): edge["count"] for edge in trace["edges"]} == traffic.edges(run)
        span = get(project, f"traces/{run.id}/spans/{run.events[1]['span_id']}")
        assert (span["input"], span["output"]) == ({"step": 0}, {"done": 0})

    for grouping, name_of in {"agent": "name", "user": "user_id"}.items():
        groups = {group["group"]: group for group in get(project, "stats", group_by=grouping)["groups"]}
        assert set(groups) == {run.root[name_of] for run in runs} - {None}
        for name, group in groups.items():
            own = [run for run in runs if run.root[name_of] == name]
            wanted = traffic.usage([call for run in own for call in run.calls]) | {"traces": len(own)}
            assert subset(group, wanted) == wanted
    visits = {group["group"]: group["count"] for group in get(project, "stats", group_by="node")["groups"]}
    assert visits == Counter(node for run in runs for node in run.nodes)
    threads = {thread["id"]: thread["runs"] for thread in get(project, "threads")["results"]}
    assert threads == Counter(run.root["thread_id"] for run in runs if run.root["thread_id"])


@pytest.mark.parametrize("seed", range(6))
def test_totals_equal_a_recount(project, seed):
    rng = random.Random(seed)
    # The long runs are changed through only some of their pages.
    runs = [traffic.make_run(rng, steps) for steps in (1, 2, 3, 5, 8, 13, 250 if seed % 2 else 20)]
    for batch in traffic.deliveries(runs, seed):
        digest_now(project, batch)
    check(project, runs)


def test_concurrent_requests_for_the_same_traces(project):
    rng = random.Random(10)
    runs = [traffic.make_run(rng, rng.randint(1, 30)) for _ in range(12)]
    batches = [*traffic.deliveries(runs, 1), *traffic.deliveries(runs, 2)]
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda batch: post(project, batch), batches))
    check(project, runs)


def test_any_range_is_exact(project):
    rng = random.Random(11)
    runs = [traffic.make_run(rng, rng.randint(1, 40)) for _ in range(40)]
    post(project, [event for run in runs for event in run.events])
    project.drain()
    calls = [(run, call) for run in runs for call in run.calls]
    times = [run.start for run in runs] + [datetime.fromisoformat(call["ended_at"]) for _, call in calls]
    long = [sorted(rng.sample([*times, T0 - timedelta(days=9), T0 + timedelta(days=9)], 2)) for _ in range(15)]
    # Inside one minute, across a few, and up to a whole one.
    short = [(start, start + timedelta(seconds=s)) for s in (3, 150) for start in rng.sample(times, 3)]
    short += [(start, start.replace(second=0, microsecond=0) + timedelta(minutes=2)) for start in rng.sample(times, 2)]
    for start, end in long + short:
        query = {"from": start.isoformat(), "to": end.isoformat()}
        ended = [(run, call) for run, call in calls if start <= datetime.fromisoformat(call["ended_at"]) < end]
        started = [run for run in runs if start <= run.start < end]
        wanted = traffic.usage([call for _, call in ended]) | {"traces": len(started)}
        stats = get(project, "stats", **query, interval=rng.choice(["hour", "day"]), timezone="Asia/Kathmandu")
        assert subset(stats["totals"], wanted) == wanted
        assert sum(point["model_calls"] for point in stats["series"]) == len(ended)
        for user in get(project, "users", **query)["results"]:
            wanted = traffic.usage([call for run, call in ended if run.root["user_id"] == user["id"]])
            assert subset(user, wanted) == wanted
            latest = max(run.start for run in runs if run.root["user_id"] == user["id"])
            assert datetime.fromisoformat(user["last_at"]) == latest
            assert user["traces"] == sum(run.root["user_id"] == user["id"] for run in started)


def test_conflicting_copies_are_settled_by_rule_not_arrival(make_project):
    run = traffic.make_run(random.Random(3), 1)
    copies = [run.root | {"status": "ok", "output": "short"}, run.root | {"status": "error", "output": "a longer one"}]
    for order in (copies, copies[::-1]):
        project = make_project()
        for copy in order:
            digest_now(project, [copy])
        span = get(project, f"traces/{run.id}/spans/{run.root['span_id']}")
        assert (span["status"], span["output"]) == ("error", "a longer one")
