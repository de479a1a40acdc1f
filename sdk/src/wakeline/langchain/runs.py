"""A span for each LangChain run, placed in its graph."""

from __future__ import annotations

import sys
import weakref
from collections.abc import Mapping
from contextvars import ContextVar
from typing import TYPE_CHECKING, Any
from uuid import UUID

from wakeline import outcomes
from wakeline.errors import Contained, Stopped
from wakeline.ids import as_hex
from wakeline.langchain.pregel import PUSHED, START, GraphRun
from wakeline.spans import NOTHING, Meter, Span, marked
from wakeline.watching import METADATA_KEY, watches

if TYPE_CHECKING:
    from wakeline.client import Client

FRAMEWORK_TAGS = ("seq:step:", "graph:step:", "map:key:", "langsmith:", "branch:", "condition:", "retry:", "nostream")
FRAMEWORK_KEYS = ("langgraph_", "ls_", "lc_", "checkpoint_", "__", METADATA_KEY)
RUN_KEYS = {
    "agent": ("agent_name", "agent", "lc_agent_name"),
    "thread_id": ("thread_id", "threadId", "session_id", "sessionId", "conversation_id", "conversationId"),
    "user_id": ("user_id", "userId"),
}
ID_KEYS = frozenset(RUN_KEYS["thread_id"] + RUN_KEYS["user_id"])

open_spans: dict[object, ChainSpan] = {}

# Before Python 3.11, LangGraph can't hand its config to what an asynchronous graph's node calls, so we keep track too.
_CONFIG_GETS_LOST = sys.version_info < (3, 11)
_entered_nodes: ContextVar[tuple[object, ...]] = ContextVar("wakeline_nodes", default=())

_reading_graph = Contained("reading the state of LangGraph's loop")
_closing = Contained("closing an abandoned span")


def find(run_id: object) -> ChainSpan | None:
    return open_spans.get(_key(run_id))


def enclosing(parent_run_id: object) -> ChainSpan | None:
    """The span of the run that LangChain names as the parent, or else of the node that the caller is in."""
    return find(parent_run_id) or next(filter(None, map(open_spans.get, _entered_nodes.get())), None)


def _key(run_id: object) -> object:
    """A UUID's number, so that nothing here keeps the id itself alive. Callers also pass ids as text."""
    return getattr(run_id, "int", run_id)


class ChainSpan(Span):
    def __init__(
        self,
        client: Client,
        run_id: UUID,
        parent_run_id: UUID | None,
        name: str,
        kind: str,
        metadata: Mapping[str, Any],
    ) -> None:
        above = enclosing(parent_run_id)
        ours = marked.get()
        parent = ours if ours and (above is None or ours.is_inside(above)) else above
        super().__init__(client, parent, name, kind, run_id.hex if isinstance(run_id, UUID) else as_hex(run_id))
        self.above = above if self.parent else None
        self.told: set[str] = self.above.told if self.above else set()  # the run's tags and metadata keys so far
        self.graph: GraphRun | None = None
        self.streaming = False
        self.attributes: dict[str, Any] = {}
        self.namespace = metadata.get("langgraph_checkpoint_ns")
        self.watch_key = metadata.get(METADATA_KEY)
        self._key = _key(run_id)
        # LangChain says nothing when a tool or retriever is cancelled. Once its id is gone, no end can follow.
        self._id_in_use = weakref.ref(run_id, self._abandon) if isinstance(run_id, UUID) else None

    def become_node(self, metadata: Mapping[str, Any]) -> None:
        """A run is a graph's node when it is the outermost one of its task."""
        if self.namespace is None or self.above is None or self.namespace == self.above.namespace:
            return
        node, step = metadata.get("langgraph_node"), metadata.get("langgraph_step", 0)
        if graph := self.above.graph:
            with _reading_graph:
                if (after := graph.after(step, self.namespace.rpartition(":")[2])) and node != START:
                    self.fields["after"] = after
        if node != START:
            self.kind = self.fields["kind"] = "node"
            self.place = {"node": node, "step": step, "checkpoint_ns": self.namespace}
            if PUSHED in metadata.get("langgraph_triggers", ()):  # its input is a Send's payload, and not the state
                self.attributes["langgraph_triggers"] = [PUSHED]

    def become_graph(self, graph: GraphRun, value: Any) -> None:
        self.graph = graph
        graph.resumed = value is None or getattr(value, "resume", None) is not None
        if self.place:  # a subgraph, which its node stands for
            return
        self.kind = self.fields["kind"] = "agent"
        if graph.resumed:
            self.fields["resumed"] = True
            self.run.waiting_for = None

    def open(self, value: Any, tags: list[str], metadata: Mapping[str, Any]) -> None:
        said = None
        if not self.place and (self.above is None or self.graph):
            said = self._said(tags, metadata)
        elif news := {*tags, *metadata} - self.told:
            said = self._added(news, tags, metadata)
        if self.watch_key and not (self.above and self.above.watch_key == self.watch_key):
            self._watch(None if self.place else said)
        self.start(value, said)
        open_spans[self._key] = self
        if _CONFIG_GETS_LOST and self.kind == "node":
            _entered_nodes.set((self._key, *filter(open_spans.get, _entered_nodes.get())))

    def close(self, value: Any = NOTHING, error: BaseException | None = None) -> None:
        open_spans.pop(self._key, None)
        del self._id_in_use
        outcome = outcomes.of(error)
        if self.halted and outcome.status != "cancelled":  # even where a node swallowed the Halt
            outcome = outcomes.Outcome("stopped", self.halted)
        elif self.graph and error is None:
            outcome = self._pause(self.graph) or outcome
        elif outcome.status == "interrupted" and self.above and self.above.graph:
            self.above.graph.paused = self.above.graph.paused or outcome
        elif outcome.status == "ok" and error:
            value = error.args[0] if error.args else NOTHING  # the command of a handoff
        self.graph = None
        if outcome.status != "ok":
            self._close_inside(outcome if outcome.status == "stopped" else outcomes.CANCELLED)
        if self.attributes:
            self.fields["attributes"] = self.run.client.attributes(self.attributes)
        self.end_as(outcome, value)
        if self.chain is self:
            self.chain = None  # no cycle is left for the garbage collector
        if self.halted and outcome.status == "stopped":
            raise Stopped(self.halted) from None

    def _pause(self, graph: GraphRun) -> outcomes.Outcome | None:
        with _reading_graph:
            if (pause := graph.pause()) and not self.place:
                self.run.waiting_for = pause
            return pause
        return None

    def _close_inside(self, outcome: outcomes.Outcome) -> None:
        # A model call always reports its own end, and one that is still under way will be billed.
        for span in reversed(list(self.run.open)):
            if isinstance(span, ChainSpan) and span.kind in ("tool", "retriever") and span.is_inside(self):
                span._abandon(outcome=outcome)

    def _abandon(self, _reference: object = None, outcome: outcomes.Outcome = outcomes.CANCELLED) -> None:
        if open_spans.get(self._key) is self:
            del open_spans[self._key], self._id_in_use
            with _closing:
                self.end_as(outcome)

    def _said(self, tags: list[str], metadata: Mapping[str, Any]) -> dict[str, Any]:
        # Only ids are taken from `configurable`, which often holds secrets too.
        known = {**self.graph.configurable(), **metadata} if self.graph else metadata
        said: dict[str, Any] = {
            name: next((known[key] for key in keys if isinstance(known.get(key), (str, int, UUID))), None)
            for name, keys in RUN_KEYS.items()
        }
        self.told.update(tags, metadata)
        said["tags"] = [tag for tag in tags if not str(tag).startswith(FRAMEWORK_TAGS)]
        said["metadata"] = {
            key: value
            for key, value in metadata.items()
            if not str(key).startswith(FRAMEWORK_KEYS) and key not in ID_KEYS
        }
        return said

    def _added(self, news: set[str], tags: list[str], metadata: Mapping[str, Any]) -> dict[str, Any] | None:
        """What a run inside adds to the tags and metadata that it inherits."""
        self.told |= news
        if all(str(name).startswith(FRAMEWORK_TAGS + FRAMEWORK_KEYS) for name in news):
            return None
        is_call = self.kind in ("model", "tool")  # whose metadata is its parameters
        added = {key: value for key, value in metadata.items() if key in news and not is_call}
        return self._said([tag for tag in tags if tag in news], added) | {"agent": None}

    def _watch(self, said: dict[str, Any] | None) -> None:
        watch, run = watches.get(self.watch_key or ""), self.run
        if watch is None:
            return
        if watch.limits:
            meter = Meter(watch.limits, run.cost_usd)
            self.meters += (meter,)
            run.meters.append(meter)
        if said is not None:  # inside another graph it is only a subgraph
            said["agent"] = watch.name or said["agent"] or watch.agent(run.client.settings.service)
            self.fields["graph_version"] = watch.version
            run.client.declare(
                watch, run.agent if run.agent_chosen else str(self.context.get("agent") or said["agent"])
            )
