"""Many processes' worth of small start and end batches, as the SDK sends them, and a long run that trickles in."""

import argparse
import asyncio
import json
import time
from collections import defaultdict
from collections.abc import Iterator

import msgspec
import uvloop
import zstandard

from benchmarks import traffic
from benchmarks.prose import Prose
from benchmarks.stack import Project, Stack, running

PROCESSES = 200
_KINDS = {"LLM": "model", "TOOL": "tool"}


def events(span: traffic.Span) -> tuple[dict[str, object], dict[str, object]]:
    attributes = span.attributes
    metadata = json.loads(str(attributes["metadata"]))
    ids = {"trace_id": span.trace_id.hex(), "span_id": span.span_id.hex()}
    start: dict[str, object] = {"type": "start", **ids, "name": span.name, "started_at": span.start_ns // 1000}
    end: dict[str, object] = {
        "type": "end",
        **ids,
        "ended_at": span.end_ns // 1000,
        "status": "error" if span.failed else "ok",
    }
    start["kind"] = _KINDS.get(str(attributes["openinference.span.kind"]), "other" if span.parent_id else "agent")
    for event, name in ((start, "input"), (end, "output")):
        text = str(attributes[f"{name}.value"])
        event[name] = msgspec.Raw(text) if text.startswith("{") else text
    if span.parent_id:
        place = {name: metadata[f"langgraph_{name}"] for name in ("node", "step", "checkpoint_ns")}
        start |= {"parent_id": span.parent_id.hex(), **place}
    else:
        start |= {
            "user_id": metadata["user_id"],
            "thread_id": metadata["thread_id"],
            "metadata": {"plan": metadata["plan"]},
        }
    if "llm.model_name" in attributes:
        tokens = {
            "input_tokens": attributes["llm.token_count.prompt"],
            "output_tokens": attributes["llm.token_count.completion"],
        }
        end |= {"model": attributes["llm.model_name"], "usage": tokens}
    return start, end


def batches(run: list[traffic.Span]) -> Iterator[bytes]:
    """What the SDK sends for one run: the events of each 100 ms, a span that fits in one batch as a single event."""
    timed = sorted(
        (
            (at, index, event)
            for index, span in enumerate(run)
            for at, event in zip((span.start_ns, span.end_ns), events(span), strict=True)
        ),
        key=lambda each: each[:2],
    )
    while timed:
        closes = timed[0][0] + traffic.SECOND // 10
        batch: dict[int, dict[str, object]] = defaultdict(dict)
        while timed and timed[0][0] < closes:
            _, index, event = timed.pop(0)
            batch[index] |= event
        yield zstandard.compress(msgspec.json.encode({"service": "shop", "events": list(batch.values())}), 1)


def runs(shape: str, seed: int, count: int) -> list[list[traffic.Span]]:
    by_trace = defaultdict(list)
    for span in traffic.spans(Prose(seed), shape, seed, count, time.time() - 3600 - count / 3000, time.time() - 3600):
        by_trace[span.trace_id].append(span)
    return list(by_trace.values())


async def send(port: int, key: str, bodies: list[bytes], gap_s: float) -> None:
    """One process's connection, written by hand so that the sender leaves the cores to the server."""
    reader, writer = await asyncio.open_connection("127.0.0.1", port)
    head = f"POST /v1/events HTTP/1.1\r\nHost: localhost\r\nx-api-key: {key}\r\nContent-Encoding: zstd\r\n"
    started = time.monotonic()
    for index, body in enumerate(bodies):
        await asyncio.sleep(started + index * gap_s - time.monotonic())
        writer.write(f"{head}Content-Type: application/json\r\nContent-Length: {len(body)}\r\n\r\n".encode() + body)
        reply = await reader.readuntil(b"\r\n\r\n")
        if not reply.startswith(b"HTTP/1.1 202"):
            raise RuntimeError(reply)
        await reader.readexactly(int(reply.lower().partition(b"content-length:")[2].split()[0]))
    writer.close()


def many_processes(stack: Stack, project: Project, count: int, seed: int) -> None:
    made = runs("agents", seed, count)
    queues = [[body for run in made[index::PROCESSES] for body in batches(run)] for index in range(PROCESSES)]
    spans, requests = sum(map(len, made)), sum(map(len, queues))

    async def everyone() -> None:
        await asyncio.gather(*(send(stack.server.port, project.key, queue, 0) for queue in queues))

    empty, cpu, started = stack.table_bytes(), stack.cpu_seconds(), time.perf_counter()
    uvloop.run(everyone())
    project.drain()
    seconds = time.perf_counter() - started
    used = ", ".join(f"{role} {each / spans * 1e6:.0f}" for role, each in (stack.cpu_seconds() - cpu).most_common(4))
    print(f"{spans / seconds:,.0f} spans a second in {requests / seconds:,.0f} requests (CPU µs a span: {used})")
    tables = stack.table_bytes() - empty
    parts = ", ".join(f"{table} {size / spans:.0f}" for table, size in tables.most_common(8))
    print(f"{tables.total() / spans:,.0f} bytes on disk a span ({parts})")


def trickle(stack: Stack, project: Project, seed: int) -> None:
    """The same pace for a run and for one ten times as long."""
    costs = []
    for size, [run] in ((size, runs("huge-run", seed + size, 1)) for size in (1000, 10_000)):
        bodies = list(batches([*run[: size - 1], run[-1]]))
        cpu = stack.cpu_seconds()
        uvloop.run(send(stack.server.port, project.key, bodies, 0.02))
        project.drain()
        costs.append((stack.cpu_seconds() - cpu).total())
        print(f"a run of {size:,} spans in {len(bodies):,} requests: {costs[-1]:.1f} s of CPU")
    print(f"ten times the spans cost {costs[1] / costs[0]:.1f} times as much")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--spans", type=int, default=200_000)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--trickle", action="store_true")
    options = parser.parse_args()
    with running() as stack:
        [project] = stack.projects("bench/shop")
        trickle(stack, project, options.seed) if options.trickle else many_processes(
            stack, project, options.spans, options.seed
        )


if __name__ == "__main__":
    main()
