"""A real `wakeline up` to measure, and a client that costs little beside it."""

import http.client
import json
import re
import statistics
import tempfile
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import urljoin

import psutil
import psycopg

from tests.support.server import Server
from wakeline_server.local import directory, postgres

CONNECTIONS = 4


class Client(threading.local):
    """One kept-alive connection for each thread."""

    def __init__(self, port: int) -> None:
        self.connection = http.client.HTTPConnection("127.0.0.1", port, timeout=600)

    def request(self, method: str, path: str, headers: dict[str, str], body: bytes | None = None) -> bytes:
        while True:
            try:
                self.connection.request(method, path, body, headers)
                reply = self.connection.getresponse()
                data = reply.read()
            except ConnectionError:  # the server closed an idle connection
                self.connection.close()
                self.connection.connect()
                continue
            if reply.status < 300:
                return data
            if reply.status not in (429, 503):
                raise RuntimeError(f"{method} {path}: {reply.status} {data[:500]!r}")
            time.sleep(1)


@dataclass
class Project:
    client: Client
    name: str
    key: str

    def send(self, path: str, body: bytes, headers: dict[str, str]) -> bytes:
        return self.client.request("POST", path, {"x-api-key": self.key, **headers}, body)

    def send_otlp(self, body: bytes) -> None:
        self.send("/v1/traces", body, {"content-type": "application/x-protobuf"})

    def fetch(self, path: str) -> bytes:
        return self.client.request("GET", self._address(path), {"x-api-key": self.key})

    def download(self, path: str) -> int:
        """Reads a reply without keeping it, and gives its size."""
        self.client.connection.request("GET", self._address(path), headers={"x-api-key": self.key})
        reply = self.client.connection.getresponse()
        return sum(map(len, iter(lambda: reply.read(1 << 20), b"")))

    def _address(self, path: str) -> str:
        return urljoin(f"/api/v1/projects/{self.name}/", path)

    def get(self, path: str) -> Any:
        return json.loads(self.fetch(path))

    def post(self, path: str, value: object, method: str = "POST") -> Any:
        headers = {"x-api-key": self.key, "content-type": "application/json"}
        return json.loads(self.client.request(method, self._address(path), headers, json.dumps(value).encode()))

    def order_of(self, trace_id: str) -> str:
        """The order number in a generated run's question: a word of that run alone."""
        return str(re.findall(r"order (A\d+)", self.fetch(f"traces/{trace_id}/export").decode())[0])

    def drain(self) -> None:
        while (pipeline := self.get("pipeline"))["pending"]:
            time.sleep(0.1)
        if pipeline["failed"]:
            raise RuntimeError(self.get("pipeline/problems"))


_MAKE_PROJECTS = """
from tenants.actions import projects
for name in {names}:
    print("key", projects.create_key(projects.create_project(*name.split("/")), ["ingest", "read", "manage"])[1])
"""


class Stack:
    def __init__(self, server: Server) -> None:
        self.server = server
        self.client = Client(server.port)

    def projects(self, *names: str) -> list[Project]:
        printed = self.server.run("shell", "-v0", "-c", _MAKE_PROJECTS.format(names=names)).stdout
        keys = [line.split()[1] for line in printed.splitlines() if line.startswith("key ")]
        return [Project(self.client, name, key) for name, key in zip(names, keys, strict=True)]

    def project(self, name: str) -> Project:
        """One that exists already."""
        key = self.server.run("key", "create", name, "--scopes", "ingest,read,manage").stdout.strip()
        return Project(self.client, name, key)

    def database_url(self, name: str = "wakeline") -> str:
        return postgres.url(directory.socket_dir(self.server.data_dir), "postgres", name)

    def sql(self, statement: str, database: str = "wakeline") -> list[tuple[Any, ...]]:
        with psycopg.connect(self.database_url(database), autocommit=True) as connection:
            cursor = connection.execute(statement.encode())
            return cursor.fetchall() if cursor.description else []

    def table_bytes(self, database: str = "wakeline") -> Counter[str]:
        """With indexes and TOAST, after the plain vacuum that autovacuum would soon do."""
        self.sql("VACUUM ANALYZE", database)
        return Counter(
            dict(self.sql("SELECT relname, pg_total_relation_size(relid) FROM pg_stat_user_tables", database))
        )

    def peak_memory_mb(self, role: str) -> float:
        status = Path(f"/proc/{self.server.pid(role)}/status").read_text()
        return int(status.partition("VmHWM:")[2].split()[0]) / 1000

    def cpu_seconds(self) -> Counter[str]:
        used: Counter[str] = Counter()
        for role in json.loads((self.server.data_dir / "processes.json").read_text()):
            parent = psutil.Process(self.server.pid(role))
            for process in (parent, *parent.children(recursive=True)):
                with suppress(psutil.NoSuchProcess):
                    used[role] += sum(process.cpu_times()[:4])
        return used


@contextmanager
def running(data_dir: Path | None = None, **settings: str) -> Iterator[Stack]:
    """In a fresh data directory, unless one is given."""
    with tempfile.TemporaryDirectory(prefix="wakeline-bench-") as scratch:
        server = Server(data_dir or Path(scratch, "data"), **settings)
        with server.start():
            yield Stack(server.wait_until_healthy())


def in_parallel(send: Callable[[Any], object], items: Iterable[Any]) -> None:
    with ThreadPoolExecutor(CONNECTIONS) as pool:
        list(pool.map(send, items))


def timings_ms(actions: Iterable[Callable[[], object]]) -> tuple[float, float]:
    """The median and the 95th percentile."""
    taken = []
    for action in actions:
        started = time.perf_counter()
        action()
        taken.append((time.perf_counter() - started) * 1000)
    return statistics.median(taken), sorted(taken)[-(-len(taken) * 95 // 100) - 1]
