"""From a step's start in the real SDK to the websocket frame that names its trace."""

import argparse
import asyncio
import random
import statistics
import time

import uvloop
from websockets.asyncio.client import ClientConnection, connect

import wakeline
from benchmarks.ingest import DAY, Load, make_load, midnight
from benchmarks.stack import running

STEPS = 100


async def measure(url: str, key: str, sockets: int) -> list[float]:
    address = f"{url.replace('http', 'ws')}/ws/projects/bench/shop/"
    opened = [await connect(address, additional_headers={"x-api-key": key}, proxy=None) for _ in range(sockets)]
    awaited: dict[str, tuple[float, int]] = {}
    delays: list[float] = []

    async def listen(socket: ClientConnection) -> None:
        """A step has arrived once every socket has heard of it."""
        heard = set()
        async for frame in socket:
            for trace_id in [each for each in awaited if each not in heard and each in frame]:
                heard.add(trace_id)
                started, count = awaited[trace_id] = (awaited[trace_id][0], awaited[trace_id][1] + 1)
                if count == sockets:
                    delays.append((time.perf_counter() - started) * 1000)
                    del awaited[trace_id]

    listeners = [asyncio.create_task(listen(socket)) for socket in opened]
    for _ in range(STEPS):
        with wakeline.span("step"):
            awaited[wakeline.trace_id() or ""] = (time.perf_counter(), 0)
            await asyncio.sleep(random.uniform(0.2, 0.4))
    while awaited:
        await asyncio.sleep(0.1)
    for listener in listeners:
        listener.cancel()
    return sorted(delays)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sockets", type=int, default=1)
    parser.add_argument("--rate", type=int, default=0, help="spans a second that the same project ingests meanwhile")
    options = parser.parse_args()
    load = make_load("agents", 1, options.rate * 40, midnight() - DAY, midnight()) if options.rate else Load([])
    with running() as stack:
        [project] = stack.projects("bench/shop")
        sender = load.start_sending(stack, project, options.rate)
        wakeline.init(stack.server.url, project.key)
        delays = uvloop.run(measure(stack.server.url, project.key, options.sockets))
        wakeline.shutdown()
        sender.join()
    print(f"median {statistics.median(delays):.0f} ms, p95 {delays[len(delays) * 95 // 100 - 1]:.0f} ms")


if __name__ == "__main__":
    main()
