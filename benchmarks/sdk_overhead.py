"""CPU that tracing adds to a LangGraph run, sender threads included, and the time that importing each client takes.

Every client runs in a process of its own, against a sink on loopback whose CPU is not counted.
"""

import json
import os
import statistics
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

ROUNDS = 3
CLIENTS = ("none", "langsmith", "wakeline")
# Each shape's model turns, number of runs, and seconds that a model call takes.
SHAPES = {
    "tool loop, 19 spans": (4, 300, 0.0),
    "long loop, 99 spans": (20, 40, 0.0),
    "slow model, 19 spans": (4, 10, 0.5),
}
LANGSMITH_INFO = {
    "version": "0.16.14",
    "instance_flags": {"zstd_compression_enabled": True},
    "batch_ingest_config": {
        "use_multipart_endpoint": True,
        "size_limit": 100,
        "size_limit_bytes": 20_971_520,
        "scale_up_qsize_trigger": 1000,
        "scale_up_nthreads_limit": 16,
        "scale_down_nempty_trigger": 4,
    },
}


class Sink(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    wbufsize = -1
    received_bytes = 0

    def do_GET(self) -> None:
        self._reply(200, LANGSMITH_INFO)

    def do_POST(self) -> None:
        Sink.received_bytes += len(self.rfile.read(int(self.headers["Content-Length"])))
        self._reply(202, {"brake": {}})

    def _reply(self, status: int, value: object) -> None:
        body = json.dumps(value).encode()
        self.send_response(status)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *args: Any) -> None:
        pass


def agent(turns: int, delay_s: float = 0) -> Any:
    from langchain_core.tools import tool

    from examples.agents import shop
    from examples.agents.tool_loop import tool_loop
    from examples.scripted import Reply, ScriptedModel

    @tool
    def search(page: int) -> str:
        """Read one of the help pages."""
        return shop.TOPICS[page % len(shop.TOPICS)].answer

    script = [Reply(calls=[("search", {"page": page})]) for page in range(turns - 1)]
    return tool_loop(ScriptedModel(script=[*script, shop.TOPICS[6].answer], delay_s=delay_s), [search]).compile()


def flusher(client: str) -> Callable[[], object]:
    if client == "wakeline":
        import wakeline

        wakeline.init()
        return lambda: wakeline.flush(60) or sys.exit("The SDK dropped events, so its figure would be too low.")
    if client == "langsmith":
        from langchain_core.tracers.langchain import wait_for_all_tracers

        return wait_for_all_tracers
    return lambda: None


def cpu_ms_per_run(client: str, shape: str) -> float:
    turns, runs, delay_s = SHAPES[shape]
    flush = flusher(client)

    def run(graph: Any, count: int) -> None:
        for _ in range(count):
            graph.invoke({"messages": [("user", "Why was I charged twice?")]}, {"recursion_limit": 100})
        flush()

    run(agent(turns), 10)
    graph = agent(turns, delay_s)
    started = time.process_time()
    run(graph, runs)
    return (time.process_time() - started) / runs * 1000


def in_process(url: str, client: str, *arguments: str) -> float:
    environment = {name: value for name, value in os.environ.items() if not name.startswith(("LANG", "WAKELINE_"))}
    environment |= {"WAKELINE_URL": url, "WAKELINE_API_KEY": "key", "LANGSMITH_ENDPOINT": url, "NO_PROXY": "*"}
    environment |= {"LANGSMITH_API_KEY": "key", "LANGSMITH_TRACING": str(client == "langsmith").lower()}
    return float(subprocess.check_output([sys.executable, *arguments], env=environment))


def main() -> None:
    sink = ThreadingHTTPServer(("127.0.0.1", 0), Sink)
    threading.Thread(target=sink.serve_forever, daemon=True).start()
    url = f"http://127.0.0.1:{sink.server_port}"
    for shape in SHAPES:
        samples: dict[str, list[float]] = {client: [] for client in CLIENTS}
        for client in CLIENTS * ROUNDS:
            Sink.received_bytes = 0
            samples[client].append(in_process(url, client, "-m", "benchmarks.sdk_overhead", client, shape))
            if bool(Sink.received_bytes) != (client != "none"):
                sys.exit(f"With tracing by {client}, the sink got {Sink.received_bytes} bytes.")
        bare, theirs, ours = (statistics.median(samples[client]) for client in CLIENTS)
        print(
            f"{shape}: untraced {bare:.2f} ms, LangSmith adds {theirs - bare:.2f} ms, "
            f"Wakeline adds {ours - bare:.2f} ms ({(ours - bare) / (theirs - bare):.0%} of LangSmith's)"
        )
    for statement in ("import wakeline", "from langsmith import traceable"):
        code = f"import time; at = time.process_time(); {statement}; print(time.process_time() - at)"
        print(f"{statement}: {min(in_process(url, 'none', '-c', code) for _ in range(5)) * 1000:.0f} ms")


if __name__ == "__main__":
    if sys.argv[1:]:
        print(cpu_ms_per_run(*sys.argv[1:]))
    else:
        main()
