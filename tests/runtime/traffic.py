"""Just enough use of a server to tell that it works."""

import secrets
import time
from types import SimpleNamespace

from tests.support import wait_for
from tests.support.project import ProjectClient

PROMPT = "Where is my parcel, zebra?"


def new_project(server, org="acme"):
    server.run("project", "create", f"{org}/shop")
    key = server.run("key", "create", f"{org}/shop", "--scopes", "ingest,read,manage").stdout.removesuffix("\n")
    return SimpleNamespace(org=org, slug="shop", key=key)


def run_events():
    """A finished run with one model call of 100 tokens in, 10 out and $0.25."""
    now = time.time_ns() // 1000
    common = {"type": "end", "trace_id": secrets.token_hex(16), "started_at": now - 1000, "ended_at": now}
    root = {**common, "span_id": "a" * 16, "name": "support", "kind": "agent", "input": PROMPT}
    call = {**common, "span_id": "b" * 16, "parent_id": "a" * 16, "name": "chat", "kind": "model", "model": "small"}
    return [root, {**call, "usage": {"input_tokens": 100, "output_tokens": 10}, "cost_usd": "0.25"}]


def send_run(client: ProjectClient):
    """Sends a run as a client would, trying again while the server is unavailable, and waits until it shows."""
    events = run_events()
    wait_for(lambda: client.http.post("/v1/events", json={"events": events}).status_code == 202)
    wait_for(lambda: client.api.get(f"traces/{events[0]['trace_id']}").status_code == 200)
    return events[0]["trace_id"]


def totals(client):
    client.drain()
    return client.api.get("stats").raise_for_status().json()["totals"]
