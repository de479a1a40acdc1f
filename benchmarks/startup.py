"""How long `wakeline up` and other commands take to start, and what the server holds and spends while idle."""

import statistics
import tempfile
import time
from collections import Counter
from functools import partial
from pathlib import Path

import psutil

from benchmarks.stack import timings_ms
from tests.support.server import Server

WARM_STARTS = 5
IDLE_S = 20


def seconds_to_healthy(server: Server) -> float:
    began = time.monotonic()
    server.start().wait_until_healthy()
    return time.monotonic() - began


def cpu_seconds(processes: list[psutil.Process]) -> float:
    return sum(sum(process.cpu_times()[:4]) for process in processes if process.is_running())


def family(server: Server) -> list[psutil.Process]:
    parent = psutil.Process(server.process.pid)
    return [parent, *parent.children(recursive=True)]


def main() -> None:
    with tempfile.TemporaryDirectory() as folder, Server(Path(folder, "data")) as server:
        print(f"first start, with programs already fetched: {seconds_to_healthy(server):.1f} s")
        warm = []
        for _ in range(WARM_STARTS):
            server.stop()
            warm.append(seconds_to_healthy(server))
        spent = cpu_seconds(family(server))
        print(f"warm start, median of {WARM_STARTS}: {statistics.median(warm):.1f} s, using {spent:.1f} s of CPU")
        for command in (["--help"], ["project", "list"]):
            median, _ = timings_ms([partial(server.run, *command)] * WARM_STARTS)
            print(f"wakeline {' '.join(command)}: {median:.0f} ms")
        time.sleep(IDLE_S)
        before = cpu_seconds(family(server))
        time.sleep(IDLE_S)
        print(f"idle CPU: {(cpu_seconds(family(server)) - before) / IDLE_S:.1%} of a core")
        memory: Counter[str] = Counter()
        for process in family(server):
            memory[process.name()] += process.memory_full_info().pss // 10**6
        print(f"idle PSS: {memory.total()} MB ({', '.join(f'{name} {mb}' for name, mb in memory.most_common())})")


if __name__ == "__main__":
    main()
