"""Spends money, and receives what Wakeline sends."""

import threading
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

from tests.support import wait_for
from tests.support.spans import Run, get

# Where it is about noon now, so that no test runs across the end of a daily budget's period.
NOON = f"Etc/GMT{datetime.now(UTC).hour - 12:+d}"


def costing(usd, agent="support", model="gpt-4.1", at=None, **fields):
    """A run with one call that ends at `at`. gpt-4.1 lists $2 for a million input tokens."""
    run = Run(agent, start=(at or datetime.now(UTC)) - timedelta(seconds=2), seconds=2, **fields)
    run.call(model=model, tokens=(round(usd * 500_000), 0))
    return run


def create(api, path, **fields):
    reply = api.post(path, json=fields)
    assert reply.status_code == 201, reply.text
    return reply.json()


def budget(project, **fields):
    return create(project.api, "budgets", **{"name": "Daily", "limit_usd": "1", "timezone": NOON} | fields)


def change(project, path, **fields):
    reply = project.api.patch(path, json=fields)
    assert reply.status_code == 200, reply.text
    return reply.json()


def alerts(project):
    """Oldest first."""
    return get(project, "alerts", limit=500)["results"][::-1]


def settled(project, count):
    """The alerts, once there are this many and none is still being sent."""

    def check():
        found = alerts(project)
        assert len(found) == count
        assert all(message["state"] != "pending" for alert in found for message in alert["messages"])
        return found

    return wait_for(check)


@contextmanager
def receiver(host="127.0.0.1", statuses=(), headers=None, tls=None):
    """An HTTP server that answers with the statuses in turn, and then with 200."""
    requests, statuses = [], list(statuses)

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers.get("content-length", 0)))
            requests.append(SimpleNamespace(headers=self.headers, body=body, path=self.path))
            self.send_response(statuses.pop(0) if statuses else 200)
            for name, value in (headers or {}).items():
                self.send_header(name, value)
            self.end_headers()

        do_GET = do_POST

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer((host, 0), Handler) as server:
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            port = server.server_port
            yield SimpleNamespace(url=f"http://{host}:{port}/hook", address=(host, port), port=port, requests=requests)
        finally:
            server.shutdown()
