"""Builds events for `POST /v1/events`."""

import secrets
from datetime import UTC, datetime, timedelta

T0 = datetime(2026, 8, 3, 12, tzinfo=UTC)


class Run:
    """One trace. Times are seconds after `start`, and each span is a dict that a test may change."""

    def __init__(self, name="agent", start=T0, seconds=10, trace_id=None, **fields):
        self.id = trace_id or secrets.token_hex(16)
        self.start = start
        self.events = []
        self._steps = 0
        self.root = self.span(name, None, 0, seconds, kind="agent", **fields)

    def span(self, name, parent, begin=1, end=2, **fields):
        """With no `end`, the span is still running."""
        event = {
            "type": "start" if end is None else "end",
            "trace_id": self.id,
            "span_id": f"{len(self.events) + 1:016x}",
            "name": name,
            "started_at": self.time(begin),
        }
        if end is not None:
            event |= {"ended_at": self.time(end), "status": "ok"}
        if parent:
            inherited = {key: parent[key] for key in ("node", "step", "checkpoint_ns") if key in parent}
            event |= {"parent_id": parent["span_id"], **inherited}
        self.events.append(event | fields)
        return self.events[-1]

    def node(self, name, begin=1, end=2, step=None, **fields):
        self._steps = step or self._steps + 1
        place = {"node": name, "step": self._steps, "checkpoint_ns": f"{name}:{len(self.events)}"}
        return self.span(name, self.root, begin, end, kind="node", **place, **fields)

    def call(self, parent=None, begin=1, end=2, model="gpt-4.1", tokens=(1000, 100), **fields):
        """At gpt-4.1's list price, the default tokens cost $0.0028."""
        usage = {"usage": {"input_tokens": tokens[0], "output_tokens": tokens[1]}} if tokens else {}
        return self.span("chat", parent or self.root, begin, end, kind="model", model=model, **usage | fields)

    def time(self, seconds):
        return (self.start + timedelta(seconds=seconds)).isoformat()


def post(project, events, **body):
    reply = project.http.post("/v1/events", json={"events": events, **body})
    assert reply.status_code == 202, reply.text
    return reply.json()


def send(project, *runs):
    """Sends whole runs, and waits until they are digested and indexed."""
    assert post(project, [event for run in runs for event in run.events])["rejected"] == []
    assert project.drain()["failed"] == 0


def get(project, path, **params):
    reply = project.api.get(path, params=params or None)
    assert reply.status_code == 200, reply.text
    return reply.json()
