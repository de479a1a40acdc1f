"""Wakeline and MLflow in turn, on the same traffic and the same Postgres server."""

import json
import os
import subprocess
import time
from argparse import Namespace
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

from benchmarks.ingest import DAY, SHAPES, TURNS, Load, arguments, ingest, make_load, make_projects, midnight
from benchmarks.stack import Client, Project, Stack, running, timings_ms
from tests.support import free_port, wait_for

MLFLOW = "mlflow==3.19.*"
QUIET = {
    "MLFLOW_DISABLE_TELEMETRY": "true",
    "DO_NOT_TRACK": "true",
    "MLFLOW_MODEL_CATALOG_URI": "",
    "MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false",
}

Requests = dict[str, Callable[[], object]]


def _median_ms(name: str, request: Callable[[], object]) -> float:
    """Of up to twenty tries after a first, and fewer where they would take more than a few seconds."""
    started = time.perf_counter()
    if not request():
        raise RuntimeError(f"{name} found nothing")
    return timings_ms([request] * min(int(5 / (time.perf_counter() - started)) + 1, 20))[0]


def wakeline_requests(project: Project, trace_id: str, word: str) -> Requests:
    return {
        "trace list": lambda: project.get("traces?limit=50")["results"],
        "one trace": lambda: project.get(f"traces/{trace_id}")["spans"],
        "cost chart": lambda: project.get("stats?interval=day")["series"],
        "latency chart": lambda: project.get("stats?interval=day")["series"],
        "text search": lambda: project.get(f"traces?q={word}")["results"],
    }


@contextmanager
def mlflow(stack: Stack, environment: Path) -> Iterator[Client]:
    if not environment.exists():
        subprocess.run(["uv", "venv", "-q", environment], check=True)
    subprocess.run(["uv", "pip", "install", "-q", "-p", environment, MLFLOW, "psycopg2-binary"], check=True)
    stack.sql("CREATE DATABASE mlflow")
    port, scratch = free_port(), stack.server.data_dir.parent
    store = stack.database_url("mlflow").replace("postgresql:", "postgresql+psycopg2:")
    command = [environment / "bin/mlflow", "server", f"--port={port}", "--workers=2", f"--backend-store-uri={store}"]
    with (scratch / "mlflow.log").open("w") as log:
        process = subprocess.Popen(command, env=os.environ | QUIET, cwd=scratch, stdout=log, stderr=log)
    client = Client(port)

    def answers() -> bool:
        try:
            return bool(client.request("GET", "/health", {}))
        except OSError:
            client.connection.close()
            return False

    try:
        wait_for(answers, timeout=180)
        time.sleep(10)  # for its second worker
        yield client
    finally:
        process.terminate()
        process.wait()


def _ask(client: Client, path: str, body: object = None, version: int = 3) -> Any:
    method, data = ("POST", json.dumps(body).encode()) if body else ("GET", None)
    address = f"/ajax-api/{version}.0/mlflow/{path}"
    return json.loads(client.request(method, address, {"content-type": "application/json"}, data))


def mlflow_sender(client: Client, tenants: int) -> Callable[[int, bytes], object]:
    """A tenant is an experiment. MLflow answers an export only once the rows are written."""
    made = (_ask(client, "experiments/create", {"name": f"quiet-{index}"}, 2) for index in range(1, tenants))
    experiments = ["0", *(each["experiment_id"] for each in made)]
    headers = [{"content-type": "application/x-protobuf", "x-mlflow-experiment-id": each} for each in experiments]
    return lambda tenant, body: client.request("POST", "/v1/traces", headers[tenant], body)


def mlflow_requests(client: Client, trace_id: str, word: str, days: float) -> Requests:
    """Those of its own web app."""
    ask = partial(_ask, client)
    listing = {
        "locations": [{"type": "MLFLOW_EXPERIMENT", "mlflow_experiment": {"experiment_id": "0"}}],
        "max_results": 50,
    }
    end_ms = int(midnight() * 1000)
    chart = {"experiment_ids": ["0"], "time_interval_seconds": DAY, "end_time_ms": end_ms + DAY * 1000}
    chart["start_time_ms"] = end_ms - int(days * DAY * 1000)
    cost = {"view_type": "SPANS", "metric_name": "total_cost", "aggregations": [{"aggregation_type": "SUM"}]}
    percentiles = [{"aggregation_type": "PERCENTILE", "percentile_value": percent} for percent in (50, 95, 99)]
    latency = {"view_type": "TRACES", "metric_name": "latency", "aggregations": percentiles}
    return {
        "trace list": lambda: ask("traces/search", listing)["traces"],
        "one trace": lambda: ask(f"traces/get?trace_id=tr-{trace_id}"),
        "cost chart": lambda: ask("traces/metrics", chart | cost)["data_points"],
        "latency chart": lambda: ask("traces/metrics", chart | latency)["data_points"],
        "text search": lambda: ask("traces/search", listing | {"filter": f"trace.text ILIKE '%{word}%'"})["traces"],
    }


def compare_ingest(stack: Stack, projects: list[Project], client: Client, load: Load, options: Namespace) -> None:
    """In several turns each, so that a spell in which the machine is slow falls on both."""
    post = mlflow_sender(client, load.tenants)
    our_empty, their_empty = stack.table_bytes(), stack.table_bytes("mlflow")
    our_s = their_s = sent = 0.0
    for part in load.parts(options.turns):
        our_s += part.spans / ingest(stack, projects, part)
        started = time.perf_counter()
        sent += part.send(post, options.patience / options.turns)
        their_s += time.perf_counter() - started
    if sent < load.spans:
        print(f"MLflow took only {sent:,.0f} spans in the time allowed, and is measured on those.")
    if (stored := stack.sql("SELECT count(*) FROM spans", "mlflow")[0][0]) != sent:
        raise RuntimeError(f"MLflow was sent {sent} spans, and stored {stored}")
    print(f"{'':22} {'Wakeline':>10} {'MLflow':>10} {'times better':>13}")
    _show("spans a second", load.spans / our_s, sent / their_s, more_is_better=True)
    ours, theirs = stack.table_bytes() - our_empty, stack.table_bytes("mlflow") - their_empty
    _show("bytes on disk a span", ours.total() / load.spans, theirs.total() / sent)


def _show(name: str, ours: float, theirs: float, *, more_is_better: bool = False) -> None:
    ratio = ours / theirs if more_is_better else theirs / ours
    print(f"{name:22} {ours:10,.1f} {theirs:10,.1f} {ratio:13,.1f}", flush=True)


def compare(shape: str, options: Namespace) -> None:
    print(f"\n{shape}", flush=True)
    load = make_load(shape, options.seed, options.spans, midnight() - options.days * DAY, midnight())
    with running() as stack, mlflow(stack, options.environment.absolute()) as client:
        projects = make_projects(stack, shape)
        compare_ingest(stack, projects, client, load, options)
        trace_id = projects[0].get("traces?sort=started_at")["results"][0]["id"]
        word = projects[0].order_of(trace_id)
        theirs = mlflow_requests(client, trace_id, word, options.days)
        for name, ours in wakeline_requests(projects[0], trace_id, word).items():
            _show(f"{name}, ms", _median_ms(name, ours), _median_ms(name, theirs[name]))


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--shapes", choices=SHAPES, nargs="+", default=SHAPES)
    parser.add_argument("--turns", type=int, default=TURNS, help="the parts that the traffic is sent in")
    parser.add_argument("--patience", type=float, default=1200, help="seconds after which MLflow is sent no more")
    parser.add_argument("--environment", type=Path, default=Path(".tools/mlflow"), help="where MLflow is installed")
    options = parser.parse_args()
    for shape in options.shapes:
        compare(shape, options)


if __name__ == "__main__":
    main()
