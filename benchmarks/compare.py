"""Wakeline and MLflow in turn, on the same traffic and the same Postgres server."""

import json
import os
import subprocess
import time
from argparse import Namespace
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from benchmarks.ingest import DAY, SHAPES, Load, arguments, ingest, make_load, make_projects, midnight
from benchmarks.stack import Client, Stack, running, timings_ms
from tests.support import free_port, wait_for

MLFLOW = "mlflow==3.19.*"
QUIET = {
    "MLFLOW_DISABLE_TELEMETRY": "true",
    "DO_NOT_TRACK": "true",
    "MLFLOW_MODEL_CATALOG_URI": "",
    "MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false",
}
RATE, DISK = "spans a second", "bytes on disk a span"

Figures = dict[str, float]


def _medians(requests: dict[str, Callable[[], object]]) -> Figures:
    figures = {}
    for name, request in requests.items():
        if not request():
            raise RuntimeError(f"{name} found nothing")
        figures[f"{name}, ms"] = timings_ms([request] * (3 if "search" in name else 20))[0]
    return figures


def measure_wakeline(stack: Stack, shape: str, load: Load) -> tuple[Figures, str, str]:
    """Also chooses a trace, and a word of its own, for both to find."""
    projects = make_projects(stack, shape)
    project, empty = projects[0], stack.table_bytes()
    figures = {RATE: ingest(stack, projects, load), DISK: (stack.table_bytes() - empty).total() / load.spans}
    trace_id = project.get("traces?sort=started_at")["results"][0]["id"]
    word = project.order_of(trace_id)
    requests = {
        "trace list": lambda: project.get("traces?limit=50")["results"],
        "one trace": lambda: project.get(f"traces/{trace_id}")["spans"],
        "cost chart": lambda: project.get("stats?interval=day")["series"],
        "latency chart": lambda: project.get("stats?interval=day")["series"],
        "text search": lambda: project.get(f"traces?q={word}")["results"],
    }
    return figures | _medians(requests), trace_id, word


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


def measure_mlflow(stack: Stack, client: Client, load: Load, trace_id: str, word: str, options: Namespace) -> Figures:
    """Its requests are those of its own web app. It answers an export only once the rows are written."""

    def ask(path: str, body: object = None, version: int = 3) -> Any:
        method, data = ("POST", json.dumps(body).encode()) if body else ("GET", None)
        return json.loads(
            client.request(method, f"/ajax-api/{version}.0/mlflow/{path}", {"content-type": "application/json"}, data)
        )

    def post(tenant: int, body: bytes) -> None:
        headers = {"content-type": "application/x-protobuf", "x-mlflow-experiment-id": experiments[tenant]}
        client.request("POST", "/v1/traces", headers, body)

    experiments = ["0"]
    experiments += [
        ask("experiments/create", {"name": f"quiet-{n}"}, 2)["experiment_id"] for n in range(1, load.tenants)
    ]
    empty, started = stack.table_bytes("mlflow"), time.perf_counter()
    sent = load.send(post, options.patience)
    figures = {RATE: sent / (time.perf_counter() - started)}
    if sent < load.spans:
        print(f"MLflow took only {sent:,} spans in the time allowed, and is measured on those.")
    if (stored := stack.sql("SELECT count(*) FROM spans", "mlflow")[0][0]) != sent:
        raise RuntimeError(f"MLflow was sent {sent} spans, and stored {stored}")
    figures[DISK] = (stack.table_bytes("mlflow") - empty).total() / sent
    listing = {
        "locations": [{"type": "MLFLOW_EXPERIMENT", "mlflow_experiment": {"experiment_id": "0"}}],
        "max_results": 50,
    }
    end_ms = int(midnight() * 1000)
    chart = {"experiment_ids": ["0"], "time_interval_seconds": DAY, "end_time_ms": end_ms + DAY * 1000}
    chart["start_time_ms"] = end_ms - int(options.days * DAY * 1000)
    cost = {"view_type": "SPANS", "metric_name": "total_cost", "aggregations": [{"aggregation_type": "SUM"}]}
    percentiles = [{"aggregation_type": "PERCENTILE", "percentile_value": percent} for percent in (50, 95, 99)]
    latency = {"view_type": "TRACES", "metric_name": "latency", "aggregations": percentiles}
    return figures | _medians(
        {
            "trace list": lambda: ask("traces/search", listing)["traces"],
            "one trace": lambda: ask(f"traces/get?trace_id=tr-{trace_id}"),
            "cost chart": lambda: ask("traces/metrics", chart | cost)["data_points"],
            "latency chart": lambda: ask("traces/metrics", chart | latency)["data_points"],
            "text search": lambda: ask("traces/search", listing | {"filter": f"trace.text ILIKE '%{word}%'"})["traces"],
        }
    )


def compare(shape: str, options: Namespace) -> None:
    print(f"\n{shape}", flush=True)
    load = make_load(shape, options.seed, options.spans, midnight() - options.days * DAY, midnight())
    with running() as stack:
        ours, trace_id, word = measure_wakeline(stack, shape, load)
        with mlflow(stack, options.environment.absolute()) as client:
            theirs = measure_mlflow(stack, client, load, trace_id, word, options)
    print(f"{'':22} {'Wakeline':>10} {'MLflow':>10} {'times better':>13}")
    for name in ours:
        ratio = ours[name] / theirs[name] if name == RATE else theirs[name] / ours[name]
        print(f"{name:22} {ours[name]:10,.1f} {theirs[name]:10,.1f} {ratio:13,.1f}", flush=True)


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--shapes", choices=SHAPES, nargs="+", default=SHAPES)
    parser.add_argument("--patience", type=float, default=1200, help="seconds after which MLflow is sent no more")
    parser.add_argument("--environment", type=Path, default=Path(".tools/mlflow"), help="where MLflow is installed")
    options = parser.parse_args()
    for shape in options.shapes:
        compare(shape, options)


if __name__ == "__main__":
    main()
