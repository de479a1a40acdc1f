"""What each page of the app asks for, on the data that `benchmarks.ingest --data-dir` left."""

import argparse
import random
import time
from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from functools import partial
from pathlib import Path
from urllib.parse import quote, urlsplit

from benchmarks.ingest import make_load
from benchmarks.prose import Prose
from benchmarks.stack import Project, Stack, running, timings_ms

REPEATS = 20
LOAD_S = 200


def requests(project: Project, seed: int) -> dict[str, Callable[[random.Random], str]]:
    """Each gives a different request every time, so that little is found in a cache."""
    extent = project.get("extent")
    first, last = (datetime.fromisoformat(extent[name]) for name in ("first_at", "last_at"))
    words = Prose(seed).vocabulary

    def some_time(rng: random.Random) -> str:
        return quote((first + (last - first) * rng.random()).isoformat())

    def some_day(rng: random.Random) -> str:
        start = first + (last - first) * rng.random()
        return f"from={quote(start.isoformat())}&to={quote((start + timedelta(days=1)).isoformat())}"

    def recent(days: float, rng: random.Random) -> str:
        """Ragged at its start, as "the last 90 days" is."""
        start = max(last - timedelta(days=days), first) + timedelta(seconds=rng.uniform(1, 3600))
        return f"from={quote(start.isoformat())}&to={quote(datetime.now(UTC).isoformat())}"

    sample = [
        project.get(f"traces?limit=1&sort=started_at&from={some_time(random.Random(n))}") for n in range(REPEATS * 2)
    ]
    traces = [page["results"][0] for page in sample if page["results"]]
    spans = [(trace["id"], project.get(f"traces/{trace['id']}")["spans"][-1]["id"]) for trace in traces]
    orders = [project.order_of(trace["id"]) for trace in traces]
    deep = ["traces?limit=500&sort=-cost_usd"]
    while len(deep) < 40 and (following := project.get(deep[-1])["next"]):
        deep.append("traces?" + urlsplit(following).query)
    zone = "timezone=America/Los_Angeles"
    cost_chart = f"stats?interval=day&percentiles=false&{zone}"
    return {
        "trace list": lambda rng: f"traces?to={some_time(rng)}",
        "one trace": lambda rng: f"traces/{rng.choice(traces)['id']}",
        "one span": lambda rng: "traces/{}/spans/{}".format(*rng.choice(spans)),
        "list by cost, 7 days": lambda rng: f"traces?sort=-cost_usd&{recent(7, rng)}",
        "list, deep page": lambda rng: rng.choice(deep[len(deep) // 2 :]).replace("limit=500", "limit=50"),
        "list, errors": lambda rng: f"traces?status=error&to={some_time(rng)}",
        "list, one user": lambda rng: f"traces?user_id={rng.choice(traces)['user_id']}",
        "list, rare filter": lambda rng: f"traces?filter=status:error+agent:billing+steps>8&to={some_time(rng)}",
        "list, many tool errors": lambda rng: "traces?filter=tool_errors>2",
        "list, unpriced calls": lambda rng: "traces?filter=unpriced>0",
        "list, many spans": lambda rng: "traces?filter=spans>100",
        "list, dear and slow": lambda rng: f"traces?filter=cost>0.02+duration>{rng.randint(9, 12)}s",
        "list, negated": lambda rng: "traces?filter=-status:ok+-agent:support",
        "list, without a common word": lambda rng: "traces?filter=-the",
        "list by cost, an old day": lambda rng: f"traces?sort=-cost_usd&{some_day(rng)}",
        "list by duration, one agent": lambda rng: f"traces?sort=-duration_ms&agent=billing&{recent(30, rng)}",
        "list by spans": lambda rng: "traces?sort=-span_count",
        "list by output tokens": lambda rng: "traces?sort=-output_tokens",
        "list by cost, a word": lambda rng: f"traces?sort=-cost_usd&q={rng.choice(words[1000:20_000])}",
        "list, model and metadata": lambda rng: (
            f"traces?filter=model:claude-sonnet-4-5+meta.plan:team&to={some_time(rng)}"
        ),
        "search, rare word": lambda rng: f"traces?q={rng.choice(orders)}",
        "search, any word": lambda rng: f"traces?q={words[int(len(words) ** rng.random()) - 1]}",
        "search, two words": lambda rng: f"traces?q={rng.choice(words[100:2000])}+{rng.choice(words[100:2000])}",
        "chart, 24 hours": lambda rng: f"stats?interval=hour&{zone}&{recent(1, rng)}",
        "chart, 90 days, UTC": lambda rng: f"stats?interval=day&{recent(90, rng)}",
        "chart, 90 days, Los Angeles": lambda rng: f"stats?interval=day&{zone}&{recent(90, rng)}",
        "cost by agent, 90 days": lambda rng: f"{cost_chart}&group_by=agent&{recent(90, rng)}",
        "cost by node, 90 days": lambda rng: f"{cost_chart}&group_by=node&{recent(90, rng)}",
        "breakdown by user, 90 days": lambda rng: f"stats?series=false&group_by=user&{recent(90, rng)}",
        "cost by model, 90 days": lambda rng: f"{cost_chart}&group_by=model&{recent(90, rng)}",
        "breakdown by node, 90 days": lambda rng: f"stats?series=false&group_by=node&{recent(90, rng)}",
        "users, 90 days": lambda rng: f"users?{recent(90, rng)}",
        "users, any number of days": lambda rng: f"users?{recent(rng.uniform(1, 90), rng)}",
        "chart by user, 90 days": lambda rng: f"stats?interval=day&group_by=user&{zone}&{recent(90, rng)}",
        "threads by cost": lambda rng: f"threads?sort=-cost_usd&{recent(7, rng)}",
        "threads by tokens": lambda rng: f"threads?sort=-tokens&{recent(30, rng)}",
        "threads by turns": lambda rng: f"threads?sort=-runs&{recent(90, rng)}",
        "threads of one user": lambda rng: f"threads?user_id={rng.choice(traces)['user_id']}",
        "threads of a busy user": lambda rng: f"threads?user_id=user-{rng.randrange(10)}",
        "threads": lambda rng: f"threads?to={some_time(rng)}",
        "thread status": lambda rng: f"/api/status/{rng.choice(traces)['thread_id']}",
        "graph, 90 days": lambda rng: f"graph?agent=support&{recent(90, rng)}",
        "findings": lambda rng: "findings",
        "suggestions": lambda rng: "filters?prefix=model:",
        "pipeline": lambda rng: "pipeline",
    }


def measure(project: Project, seed: int, only: str = "") -> None:
    rng = random.Random(seed)
    print(f"{'request':32} median    p95 (ms)")
    for name, path in requests(project, seed).items():
        if only in name:
            project.fetch(path(rng))  # the first request of a kind may import a library
            median, slow = timings_ms([partial(project.fetch, path(rng)) for _ in range(REPEATS)])
            print(f"{name:32} {median:6.1f} {slow:6.1f}", flush=True)


def measure_under_load(stack: Stack, project: Project, seed: int, only: str, rate: int) -> None:
    now = time.time()
    sender = make_load("agents", seed, rate * LOAD_S, now - LOAD_S, now).start_sending(stack, project, rate)
    measure(project, seed, only)
    if not sender.is_alive():
        raise RuntimeError("The load ended before the pages were done.")
    sender.terminate()
    project.drain()


def export_rates(project: Project) -> None:
    for file_format in ("jsonl", "csv", "parquet"):
        page = project.get("traces?limit=500")
        for _ in range(13):
            page = project.get("traces?" + urlsplit(page["next"]).query) if page["next"] else page
        since = quote(page["results"][-1]["started_at"])
        spans = project.get(f"stats?series=false&from={since}")["totals"]["spans"]
        started = time.perf_counter()
        size = project.download(f"export/spans?format={file_format}&from={since}")
        rate = spans / (time.perf_counter() - started)
        print(f"export, {file_format}: {rate:,.0f} spans a second, {size / 1e6:,.0f} MB")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data-dir", type=Path, required=True)
    parser.add_argument("--seed", type=int, default=1, help="the one that the data was made with")
    parser.add_argument("--only", default="", help="the requests whose name holds this")
    parser.add_argument("--rate", type=int, default=0, help="spans a second that the project ingests meanwhile")
    options = parser.parse_args()
    with running(options.data_dir) as stack:
        project = stack.project("bench/shop")
        if options.rate:
            return measure_under_load(stack, project, options.seed, options.only, options.rate)
        measure(project, options.seed, options.only)
        if options.only in "export":
            export_rates(project)
            print(f"web process's peak memory: {stack.peak_memory_mb('web'):,.0f} MB")


if __name__ == "__main__":
    main()
