"""OTLP ingest, from the first request until nothing is pending, and the disk that it takes."""

import argparse
import math
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from functools import cache
from itertools import pairwise
from multiprocessing import Process
from pathlib import Path
from typing import NamedTuple

import zstandard

from benchmarks import otlp, traffic
from benchmarks.prose import Prose
from benchmarks.stack import Client, Project, Stack, in_parallel, running

DAY = 86_400
PART_SPANS = 25_000
QUIET_TENANTS = 1000
TURNS = 5
SHAPES = [*traffic.SHAPES, "tenants"]


class Request(NamedTuple):
    spans: int
    size: int
    squeezed: bytes  # so that a million spans fit in memory
    tenant: int
    ends_part: bool = False  # no run goes on past it

    @property
    def body(self) -> bytes:
        return zstandard.decompress(self.squeezed)


@dataclass
class Load:
    """Requests made beforehand."""

    requests: list[Request]

    def __post_init__(self) -> None:
        self.spans = sum(request.spans for request in self.requests)
        self.size = sum(request.size for request in self.requests)
        self.tenants = len({request.tenant for request in self.requests})

    def parts(self, count: int) -> list[Load]:
        """Cut between runs: one that is left running stays pending for seconds, until its follow-up is due."""
        ends = [index for index, request in enumerate(self.requests, 1) if request.ends_part and not request.tenant]
        bounds = [0, *ends[:-1]]
        cuts = [*sorted({bounds[len(bounds) * turn // count] for turn in range(count)}), len(self.requests)]
        return [Load(self.requests[start:end]) for start, end in pairwise(cuts)]

    def send(self, post: Callable[[int, bytes], object], patience_s: float = math.inf) -> int:
        """Gives the number of spans that were sent before the patience ran out."""
        deadline = time.monotonic() + patience_s
        sent = []

        def send_one(request: Request) -> None:
            if time.monotonic() < deadline:
                post(request.tenant, request.body)
                sent.append(request.spans)

        in_parallel(send_one, self.requests)
        return sum(sent)

    def start_sending(self, stack: Stack, project: Project, rate: float) -> Process:
        """At so many spans a second, from a process of its own."""
        sender = Process(target=self._send_steadily, args=(stack.server.port, project.name, project.key, rate))
        sender.start()
        return sender

    def _send_steadily(self, port: int, name: str, key: str, rate: float) -> None:
        project, started = Project(Client(port), name, key), time.monotonic()
        for index, request in enumerate(self.requests):
            time.sleep(max(started + index * self.spans / len(self.requests) / rate - time.monotonic(), 0))
            project.send_otlp(request.body)


_prose = cache(Prose)


def _part(
    shape: str, seed: int, index: int, count: int, start_s: float, end_s: float, tenant: int = 0
) -> list[Request]:
    spans = traffic.spans(_prose(seed), shape, hash((seed, index, int(start_s))), count, start_s, end_s)
    made = [Request(held, len(body), zstandard.compress(body, 1), tenant) for held, body in otlp.requests(spans)]
    return [*made[:-1], made[-1]._replace(ends_part=True)]


def make_load(shape: str, seed: int, count: int, start_s: float, end_s: float) -> Load:
    if shape == "tenants":
        return _with_quiet_tenants(make_load("agents", seed, count, start_s, end_s), seed, end_s)
    parts = -(-count // PART_SPANS)
    step = (end_s - start_s) / parts
    with ProcessPoolExecutor(2) as pool:
        jobs = [
            pool.submit(_part, shape, seed, index, count // parts, start_s + index * step, start_s + (index + 1) * step)
            for index in range(parts)
        ]
        return Load([request for job in jobs for request in job.result()])


def _with_quiet_tenants(busy: Load, seed: int, at_s: float) -> Load:
    """One run from each, spread through the busy tenant's traffic."""
    placed = [(index / len(busy.requests), request) for index, request in enumerate(busy.requests)]
    for tenant in range(1, QUIET_TENANTS + 1):
        placed += [
            (tenant / QUIET_TENANTS, each) for each in _part("agents", seed, 10**6 + tenant, 1, at_s, at_s, tenant)
        ]
    return Load([request for _, request in sorted(placed)])


def midnight() -> float:
    """Traffic ends here, so that one seed gives the same spans all day."""
    return time.time() // DAY * DAY


def make_projects(stack: Stack, shape: str) -> list[Project]:
    quiet = QUIET_TENANTS if shape == "tenants" else 0
    return stack.projects("bench/shop", *(f"quiet-{index}/app" for index in range(quiet)))


def ingest(stack: Stack, projects: list[Project], load: Load) -> float:
    """Spans a second. Prints where the CPU went."""
    before, cpu, started = _stored_spans(stack), stack.cpu_seconds(), time.perf_counter()
    load.send(lambda tenant, body: projects[tenant].send_otlp(body))
    projects[0].drain()
    while stack.sql("SELECT EXISTS (SELECT FROM ingest_batch) OR EXISTS (SELECT FROM traces_followup)")[0][0]:
        time.sleep(0.1)  # for the quiet tenants
    rate = load.spans / (time.perf_counter() - started)
    used = ", ".join(
        f"{role} {seconds / load.spans * 1e6:.0f}" for role, seconds in (stack.cpu_seconds() - cpu).most_common(4)
    )
    if (stored := _stored_spans(stack) - before) != load.spans:
        raise RuntimeError(f"{load.spans} spans were sent, and {stored} counted")
    print(
        f"{load.spans:,} spans of {load.size / load.spans:,.0f} B: {rate:,.0f} a second (CPU µs a span: {used})",
        flush=True,
    )
    return rate


def ingest_beside_empty(stack: Stack, projects: list[Project], load: Load, shape: str) -> None:
    """In turns with a new database, since the machine may be faster or slower than it was for the first million."""
    full_s = empty_s = 0.0
    with running() as empty:
        new_projects = make_projects(empty, shape)
        for part in load.parts(TURNS):
            full_s += part.spans / ingest(stack, projects, part)
            empty_s += part.spans / ingest(empty, new_projects, part)
    print(
        f"The last {load.spans:,} spans: {load.spans / full_s:,.0f} a second, "
        f"{empty_s / full_s:.0%} of their rate in a new database"
    )


def _stored_spans(stack: Stack) -> int:
    return int(stack.sql("SELECT coalesce(sum(span_count), 0) FROM traces_trace")[0][0])


def arguments(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--spans", type=int, default=200_000)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--days", type=float, default=2, help="the time that the runs are spread over")
    return parser


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--shape", choices=SHAPES, default="agents")
    parser.add_argument("--data-dir", type=Path, help="keeps the data, for benchmarks.pages")
    options = parser.parse_args()
    stages = -(-options.spans // 1_000_000)
    step = options.days * DAY / stages
    first = midnight() - stages * step
    with running(options.data_dir) as stack:
        projects = make_projects(stack, options.shape)
        empty = stack.table_bytes()
        for stage in range(stages):
            start = first + stage * step
            load = make_load(options.shape, options.seed, options.spans // stages, start, start + step)
            if 0 < stage == stages - 1:
                ingest_beside_empty(stack, projects, load, options.shape)
            else:
                ingest(stack, projects, load)
        tables = stack.table_bytes() - empty
        spans = _stored_spans(stack)
        parts = ", ".join(f"{table} {size / spans:.0f}" for table, size in tables.most_common(8))
        print(f"{tables.total() / spans:,.0f} bytes on disk a span ({parts})")


if __name__ == "__main__":
    main()
