"""Repricing, erasing a user and retention. It changes the data that `benchmarks.ingest --data-dir` left."""

import argparse
import time
from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from pathlib import Path
from urllib.parse import quote

from benchmarks.stack import Project, Stack, running
from tests.support import wait_for


def _seconds_until(done: Callable[[], object]) -> float:
    started = time.perf_counter()
    wait_for(done, timeout=3600, every=0.2)
    return time.perf_counter() - started


def reprice(project: Project, first: datetime, days: int) -> None:
    start, end = first.isoformat(), (first + timedelta(days=days)).isoformat()
    totals = f"stats?series=false&from={quote(start)}&to={quote(end)}"
    before = project.get(totals)["totals"]
    project.post("prices", {"pattern": "*", "input": "100", "output": "100"})
    project.post("reprice", {"from": start, "to": end})
    seconds = _seconds_until(lambda: not project.get("pipeline")["pending"])
    if project.get(totals)["totals"]["cost_usd"] == before["cost_usd"]:
        raise RuntimeError("Repricing changed nothing.")
    print(f"repricing {before['model_calls']:,} calls: {before['model_calls'] / seconds:,.0f} a second", flush=True)


def erase_user(project: Project) -> None:
    user = project.get("users?sort=-traces")["results"][0]
    project.post("erasures", {"user_id": user["id"]})
    seconds = _seconds_until(lambda: project.get("erasures")["results"][0]["done_at"])
    print(f"erasing the busiest user, with {user['traces']:,} runs: {seconds:.1f} s", flush=True)


def expire(stack: Stack, project: Project, first: datetime, days: int) -> None:
    kept = (datetime.now(UTC) - first).days - days
    old = f"FROM traces_trace WHERE started_at < '{datetime.now(UTC) - timedelta(days=kept)}'"
    [(spans, runs)] = stack.sql(f"SELECT sum(span_count), count(*) {old}")
    project.post("data", {"retention_days": kept}, "PATCH")
    _seconds_until(lambda: stack.sql(f"SELECT count(*) {old}")[0][0] < runs)  # the sweep comes once a minute
    seconds = _seconds_until(lambda: not stack.sql(f"SELECT 1 {old} LIMIT 1"))
    print(f"expiring {spans:,} spans: {spans / seconds:,.0f} a second", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data-dir", type=Path, required=True)
    parser.add_argument("--days", type=int, default=5, help="how many of the oldest days are repriced and expired")
    options = parser.parse_args()
    with running(options.data_dir) as stack:
        project = stack.project("bench/shop")
        first = datetime.fromisoformat(project.get("extent")["first_at"])
        reprice(project, first, options.days)
        erase_user(project)
        expire(stack, project, first, options.days)


if __name__ == "__main__":
    main()
