"""Runs and their spans: the tree, the start and end events, and the point at which a run is stopped."""

from __future__ import annotations

import itertools
import time
from collections.abc import Callable, Mapping
from contextvars import ContextVar
from typing import TYPE_CHECKING, Any

from wakeline import contexts, outcomes
from wakeline.errors import Contained, Halt, Stopped
from wakeline.ids import new_id
from wakeline.joining import outer_span

if TYPE_CHECKING:
    from wakeline.client import Client
    from wakeline.snapshot import MessageCache

MAX_LABEL_CHARS = 1_000
UNNAMED_GRAPH = "LangGraph"
NOTHING: Any = object()  # no value at all, where None is one

# The innermost span that `trace` or `span` opened. LangChain keeps track of its own runs.
marked: ContextVar[Span | None] = ContextVar("wakeline_span", default=None)

_order = itertools.count()
_joining = Contained("looking for an active OpenTelemetry or SkyWalking trace")


class Meter:
    """What a run, or a watched graph inside one, has used."""

    def __init__(self, limits: dict[str, float], earlier_cost_usd: float = 0) -> None:
        self.limits = limits
        self.earlier_cost_usd = earlier_cost_usd
        self.started_at = time.monotonic()
        self.steps = self.tokens = 0


class Run:
    """This process's part of a trace."""

    def __init__(self, client: Client, trace_id: str, name: str, clock: Callable[[], float] | None) -> None:
        self.client = client
        self.trace_id = trace_id
        self.clock = clock
        self.agent = client.settings.service if name == UNNAMED_GRAPH else name
        self.agent_chosen = False
        self.user_id: str | None = None
        self.open: dict[Span, None] = {}
        self.messages: MessageCache = {}
        self.meters = [Meter({})]
        self.cost_usd = 0.0  # as the server last said
        self.stop_order: str | None = None
        self.waiting_for: outcomes.Outcome | None = None  # the interrupt at which its graph paused

    def now_us(self) -> int:
        return int(self.clock() * 1e6) if self.clock else time.time_ns() // 1000


class Span:
    """Made, filled in through `fields`, then started and ended, each once."""

    def __init__(self, client: Client, parent: Span | None, name: str, kind: str, span_id: str | None = None) -> None:
        self.id = span_id or new_id()
        self.kind = kind
        self.order = next(_order)
        self.context = contexts.current.get()
        self.fields: dict[str, Any] = {"name": name[:MAX_LABEL_CHARS], "kind": kind}
        self.parent = parent if parent and parent.run.client is client else None
        self.chain: Span | None = None  # the outermost LangChain chain around it, which turns a Halt into Stopped
        self.halted: str | None = None  # on that chain: why something inside it was refused
        self.place: Mapping[str, Any] = {}  # the graph node that it runs in
        self.run: Run
        self.meters: tuple[Meter, ...]
        if self.parent:
            self.run, self.meters = self.parent.run, self.parent.meters
            self.chain, self.place = self.parent.chain, self.parent.place
            self.fields["parent_id"] = self.parent.id
            return
        # A parent from another client is from before a fork.
        outer = (parent.run.trace_id, parent.id) if parent else None
        with _joining:
            outer = outer or outer_span(self.context.get("traceparent"))
        self.run = Run(client, outer[0] if outer else self.id, name, self.context.get("clock"))
        self.meters = tuple(self.run.meters)
        if outer:
            self.fields.update(parent_id=outer[1], entry=parent is None)

    def describe_run(self, said: Mapping[str, Any]) -> None:
        """Record the run's agent, thread, user, tags and metadata. `wakeline.context` has the last word."""
        said, run = contexts.combine(said, self.context), self.run
        for name in ("agent", "thread_id", "user_id"):
            if said.get(name) not in (None, ""):
                self.fields[name] = str(said[name])[:MAX_LABEL_CHARS]
        if said["tags"]:
            self.fields["tags"] = sorted({str(tag)[:MAX_LABEL_CHARS] for tag in said["tags"]})
        if said["metadata"] and isinstance(metadata := run.client.plain(said["metadata"]), dict):
            self.fields["metadata"] = {
                key: value[:MAX_LABEL_CHARS] if isinstance(value, str) else value
                for key, value in metadata.items()
                if isinstance(value, (str, int, float))
            }
        run.user_id = run.user_id or self.fields.get("user_id")
        if run.agent_chosen:
            self.fields.pop("agent", None)
        elif "agent" in self.fields:
            run.agent, run.agent_chosen = self.fields["agent"], True

    def start(self, value: Any = NOTHING, said: Mapping[str, Any] | None = None) -> None:
        """Announce the span, unless the brake refuses it: then this raises."""
        run, fields = self.run, self.fields
        if said is not None or self.context is not (self.parent and self.parent.context):
            self.describe_run(said or {})
        if not run.open and not run.clock:
            run.client.brake.admit(run)
            if run.client.brake.needs_news(run):
                run.client.sender.hurry()
        reason = self._refusal() if self.kind in ("node", "model") and not run.clock else None
        if reason and self.parent and run.open:
            if self.chain and self.chain in run.open:
                self.chain.halted = reason
                raise Halt(reason)
            raise Stopped(reason)
        run.open[self] = None
        fields.update(self.place, started_at=run.now_us())
        if value is not NOTHING:
            fields["input"] = run.client.content(value, run.messages)
        if reason:
            # The run is this one call. It shows as stopped, and not as a model call of unknown usage.
            self.kind = fields["kind"] = "other"
            self.end(error=Stopped(reason))
            raise Stopped(reason)
        if not run.clock:
            self._send("start")

    def end(self, value: Any = NOTHING, error: BaseException | None = None) -> None:
        self.end_as(outcomes.of(error), value)

    def end_as(self, outcome: outcomes.Outcome, value: Any = NOTHING) -> None:
        run, fields = self.run, self.fields
        if run.open.pop(self, NOTHING) is NOTHING:
            return
        if outcome.status == "ok" and not self.parent:
            outcome = run.waiting_for or outcome
        fields.update(ended_at=run.now_us(), status=outcome.status)
        if self.place:  # tells the server that this output is not the run's answer
            fields["node"] = self.place["node"]
        if value is not NOTHING:
            fields["output"] = run.client.content(value, run.messages)
        if outcome.message is not None:
            fields["message"] = outcomes.as_text(run.client.plain(outcome.message))
        if outcome.stack:
            fields["error"] = run.client.content(outcome.stack)
        if usage := fields.get("usage"):
            for meter in self.meters:
                meter.tokens += usage.get("input_tokens", 0) + usage.get("output_tokens", 0)
        self._send("end")
        if not run.open:
            run.messages.clear()
            if not run.clock:
                run.client.brake.release(run)

    def is_inside(self, other: Span) -> bool:
        span = self.parent
        while span and span is not other:
            span = span.parent
        return span is other

    def _refusal(self) -> str | None:
        model = self.fields.get("model", "") if self.kind == "model" else None
        reason = (self.chain and self.chain.halted) or self.run.client.brake.refusal(self.run, self.meters, model)
        if not reason and self.kind == "node":
            for meter in self.meters:
                meter.steps += 1
        return reason

    def _send(self, kind: str) -> None:
        event, self.fields = self.fields, {}
        event.update(type=kind, trace_id=self.run.trace_id, span_id=self.id)
        self.run.client.send(event, essential=self.kind == "model" or not self.parent)
