"""The summed graph of a supervisor that picks among six workers, so that many runs have a path of their own."""

import argparse
import json
import random
from datetime import UTC, datetime, timedelta
from functools import partial
from urllib.parse import urlencode

from benchmarks.stack import Project, in_parallel, running, timings_ms
from tests.support.spans import Run

WORKERS = ["search", "database", "calculator", "browser", "mail", "calendar"]
SPANS_PER_RUN = 12  # on average
RUNS_PER_REQUEST = 50


def _run(draw: random.Random, start: datetime) -> Run:
    path = ["supervisor"]
    while draw.random() < 0.75 and len(path) < 30:
        path += [draw.choice(WORKERS), "supervisor"]
    run, at = Run("router", start=start, seconds=60), 0.0
    for step, name in enumerate(path):
        begin, at = at, at + draw.lognormvariate(-0.5, 0.7)
        node = run.node(name, begin, at)
        if name == "supervisor":
            run.call(node, begin, at, tokens=(800 + 300 * step, draw.randint(20, 400)))
    return run


def fill(project: Project, runs: int, days: int) -> None:
    now = datetime.now(UTC)

    def send(first: int) -> None:
        draw = random.Random(first)
        starts = (now - timedelta(days=days * (1 - number / runs)) for number in range(first, first + RUNS_PER_REQUEST))
        events = [event for start in starts for event in _run(draw, start).events]
        project.send("/v1/events", json.dumps({"events": events}).encode(), {"content-type": "application/json"})

    in_parallel(send, range(0, runs, RUNS_PER_REQUEST))
    project.drain()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--spans", type=int, default=1_000_000)
    with running() as stack:
        (project,) = stack.projects("bench/graph")
        fill(project, parser.parse_args().spans // SPANS_PER_RUN, days=30)
        stack.sql("VACUUM ANALYZE")
        spans = project.get("stats?series=false")["totals"]["spans"]
        print(f"{spans:,} spans on {project.get('graph')['path_count']:,} different paths")
        week = (datetime.now(UTC) - timedelta(days=7)).isoformat()
        for name, path in [
            ("all time", "graph?agent=router"),
            ("7 days", "graph?" + urlencode({"agent": "router", "from": week})),
            (
                "7 days against all before",
                "graph/compare?" + urlencode({"agent": "router", "from": week, "base_to": week}),
            ),
        ]:
            median, p95 = timings_ms([partial(project.fetch, path)] * 20)
            print(f"{name:30} median {median:7.1f} ms   p95 {p95:7.1f} ms")


if __name__ == "__main__":
    main()
