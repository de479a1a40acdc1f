"""OTLP ingest, from the first request until nothing is pending, and the disk that it takes."""

import argparse
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from functools import cache
from multiprocessing import Process
from pathlib import Path

import zstandard

from benchmarks import otlp, traffic
from benchmarks.prose import Prose
from benchmarks.stack import Client, Project, Stack, in_parallel, running

DAY = 86_400
PART_SPANS = 25_000
QUIET_TENANTS = 1000


@dataclass
class Load:
    """Requests made beforehand, and squeezed so that a million spans fit in memory."""

    spans: int
    size: int
    bodies: list[bytes]

    def send(self, post: Callable[[bytes], object]) -> None:
        in_parallel(lambda body: post(zstandard.decompress(body)), self.bodies)

    def start_sending(self, stack: Stack, project: Project, rate: float) -> Process:
        """At so many spans a second, from a process of its own."""
        sender = Process(target=self._send_steadily, args=(stack.server.port, project.name, project.key, rate))
        sender.start()
        return sender

    def _send_steadily(self, port: int, name: str, key: str, rate: float) -> None:
        project, started = Project(Client(port), name, key), time.monotonic()
        for index, body in enumerate(self.bodies):
            time.sleep(max(started + index * self.spans / len(self.bodies) / rate - time.monotonic(), 0))
            project.send_otlp(zstandard.decompress(body))


_prose = cache(Prose)


def _part(shape: str, seed: int, index: int, count: int, start_s: float, end_s: float) -> Load:
    spans = traffic.spans(_prose(seed), shape, hash((seed, index, int(start_s))), count, start_s, end_s)
    load = Load(0, 0, [])
    for spans_in_it, body in otlp.requests(spans):
        load.spans += spans_in_it
        load.size += len(body)
        load.bodies.append(zstandard.compress(body, 1))
    return load


def make_load(shape: str, seed: int, count: int, start_s: float, end_s: float) -> Load:
    parts = -(-count // PART_SPANS)
    step = (end_s - start_s) / parts
    with ProcessPoolExecutor(2) as pool:
        jobs = [
            pool.submit(_part, shape, seed, index, count // parts, start_s + index * step, start_s + (index + 1) * step)
            for index in range(parts)
        ]
        made = [job.result() for job in jobs]
    return Load(sum(p.spans for p in made), sum(p.size for p in made), [body for p in made for body in p.bodies])


def midnight() -> float:
    """Traffic ends here, so that one seed gives the same spans all day."""
    return time.time() // DAY * DAY


def ingest(stack: Stack, project: Project, load: Load) -> float:
    """Spans a second. Prints where the CPU went."""
    before, cpu, started = (
        project.get("stats?series=false")["totals"]["spans"],
        stack.cpu_seconds(),
        time.perf_counter(),
    )
    load.send(project.send_otlp)
    project.drain()
    rate = load.spans / (time.perf_counter() - started)
    used = ", ".join(
        f"{role} {seconds / load.spans * 1e6:.0f}" for role, seconds in (stack.cpu_seconds() - cpu).most_common(4)
    )
    stored = project.get("stats?series=false")["totals"]["spans"] - before
    if stored != load.spans:
        raise RuntimeError(f"{load.spans} spans were sent, and {stored} counted")
    print(
        f"{load.spans:,} spans of {load.size / load.spans:,.0f} B: {rate:,.0f} a second (CPU µs a span: {used})",
        flush=True,
    )
    return rate


def with_quiet_tenants(stack: Stack, busy: Project, load: Load, seed: int) -> None:
    """One run from each of a thousand projects, spread through the busy one's traffic."""
    quiet = stack.projects(*(f"quiet-{index}/app" for index in range(QUIET_TENANTS)))
    posts = [(index / len(load.bodies), busy, body) for index, body in enumerate(load.bodies)]
    total = load.spans
    for index, project in enumerate(quiet):
        [(count, body)] = otlp.requests(traffic.spans(_prose(seed), "agents", index, 1, midnight(), midnight()))
        posts.append((index / len(quiet), project, zstandard.compress(body)))
        total += count
    started = time.perf_counter()
    in_parallel(lambda post: post[1].send_otlp(zstandard.decompress(post[2])), sorted(posts, key=lambda post: post[0]))
    while stack.sql("SELECT EXISTS (SELECT FROM ingest_batch) OR EXISTS (SELECT FROM traces_followup)")[0][0]:
        time.sleep(0.2)
    print(f"{total:,} spans from {1 + len(quiet):,} projects: {total / (time.perf_counter() - started):,.0f} a second")


def arguments(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--spans", type=int, default=200_000)
    parser.add_argument("--shape", choices=traffic.SHAPES, default="agents")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--days", type=float, default=2, help="the time that the runs are spread over")
    return parser


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--tenants", action="store_true", help=f"beside {QUIET_TENANTS:,} quiet projects")
    parser.add_argument("--data-dir", type=Path, help="keeps the data, for benchmarks.pages")
    options = parser.parse_args()
    stages = -(-options.spans // 1_000_000)
    step = options.days * DAY / stages
    first = midnight() - stages * step
    with running(options.data_dir) as stack:
        [project] = stack.projects("bench/shop")
        empty = stack.table_bytes()
        for stage in range(stages):
            start = first + stage * step
            load = make_load(options.shape, options.seed, options.spans // stages, start, start + step)
            with_quiet_tenants(stack, project, load, options.seed) if options.tenants else ingest(stack, project, load)
        tables = stack.table_bytes() - empty
        [(spans,)] = stack.sql("SELECT sum(span_count) FROM traces_trace")
        parts = ", ".join(f"{table} {size / spans:.0f}" for table, size in tables.most_common(8))
        print(f"{tables.total() / spans:,.0f} bytes on disk a span ({parts})")


if __name__ == "__main__":
    main()
