"""The metadata and tags of LangChain and LangGraph, which mean the same whichever client carried them."""

from functools import lru_cache
from typing import Any

from ingest.conventions.values import SCALAR, as_count, as_label, as_object
from ingest.protocols.limits import MAX_LABELS
from traces.messages.parts import first
from traces.records import Report
from traces.text import fingerprint, label

Pairs = tuple[tuple[str, str], ...]

THREAD_KEYS = ("thread_id", "threadId", "session_id", "sessionId", "conversation_id", "conversationId")
USER_KEYS = ("user_id", "userId")
_AGENT_KEYS = ("agent_name", "agent")
_GRAPHS = ("langgraph", "langchain_create_agent")

_OWN_KEYS = frozenset(
    {*THREAD_KEYS, *USER_KEYS, "checkpoint_ns", "checkpoint_id", "usage_metadata", "is_langchain_root", "tags"}
)
_OWN_PREFIXES = ("langgraph_", "ls_", "lc_", "LANGSMITH_", "LANGCHAIN_", "langfuse_", "__", "checkpoint_")
_OWN_TAGS = ("graph:step:", "seq:step:", "map:key:", "branch:", "condition:", "retry:", "langsmith:", "nostream")
_CACHED_LETTERS = 10_000


def read_metadata(report: Report, metadata: Any) -> None:
    """A map, or JSON text of one. Call this once the span's kind is known."""
    short_text = isinstance(metadata, str) and len(metadata) < _CACHED_LETTERS
    said = _said_again(metadata) if short_text else _said(metadata)
    if said.node:
        report.node, report.step = said.node, said.step
        report.task, report.scope = said.task or report.task, said.scope or report.scope
    report.after = said.after or report.after
    report.thread_id = report.thread_id or said.thread_id
    report.user_id = report.user_id or said.user_id
    if report.task is None:
        report.agent = report.agent or said.agent
        if report.kind == "other" and said.kind:
            report.kind = said.kind
    elif report.kind in ("model", "tool"):
        return  # what they add to their node's metadata is the call's parameters
    if said.metadata:
        report.metadata = _merged(report.metadata, dict(said.metadata)) if report.metadata else said.metadata


def _said(sent: Any) -> Report:
    """What metadata says, whichever span it is on."""
    metadata, said = as_object(sent), Report("")
    if "langgraph_node" in metadata:
        place(said, metadata["langgraph_node"], metadata.get("langgraph_checkpoint_ns"), metadata.get("langgraph_step"))
        _read_join(said, metadata.get("langgraph_triggers"))
    elif metadata.get("ls_integration") in _GRAPHS:
        said.kind = "agent"
    said.thread_id, said.user_id = as_label(first(metadata, *THREAD_KEYS)), as_label(first(metadata, *USER_KEYS))
    if said.task is None:
        said.agent = as_label(first(metadata, *_AGENT_KEYS, "lc_agent_name"))
    add_metadata(said, metadata)
    return said


# The spans inside a node repeat its metadata.
_said_again = lru_cache(maxsize=256)(_said)


def place(report: Report, node: Any, namespace: Any, step: Any) -> None:
    """Says which execution of which node the span lies in. A namespace is `outer:TASK|inner:TASK`."""
    node = as_label(node)
    if node is None or node == "__start__":  # LangGraph.js runs its input as a hidden node
        return
    report.node, report.step = node, as_count(step)
    if not (namespace and isinstance(namespace, str)):
        if step is None:
            return
        namespace = f"{node}:{step}"  # all that an old LangGraph says
    report.task = fingerprint(namespace)
    if "|" in namespace:
        # A bare number among the names counts the calls of a subgraph from one node.
        outer = [part.rpartition(":")[0] for part in namespace.split("|")[:-1] if ":" in part]
        report.scope = as_label("/".join(outer))


def _read_join(report: Report, triggers: Any) -> None:
    """`join:a+b:c` names the nodes that c waited for. No other trigger names its source."""
    for trigger in triggers if isinstance(triggers, list) else ():
        if isinstance(trigger, str) and trigger.startswith("join:"):
            report.after = tuple(map(label, trigger[5:].rpartition(":")[0].split("+")[:MAX_LABELS]))


def add_metadata(report: Report, metadata: dict[str, Any]) -> None:
    """Keeps the app's own scalar values, to filter by."""
    pairs = {
        label(key): str(value).lower() if isinstance(value, bool) else label(str(value))
        for key, value in metadata.items()
        if key not in _OWN_KEYS and not key.startswith(_OWN_PREFIXES) and isinstance(value, SCALAR)
    }
    if pairs:
        report.metadata = _merged(report.metadata, pairs)


def _merged(held: Pairs | None, pairs: dict[str, str]) -> Pairs:
    return tuple(sorted((dict(held) | pairs if held else pairs).items())[:MAX_LABELS])


def add_tags(report: Report, tags: Any) -> None:
    if not isinstance(tags, list):
        tags = [tags]
    if own := {label(tag) for tag in tags if isinstance(tag, str) and tag and not tag.startswith(_OWN_TAGS)}:
        report.tags = tuple(sorted(own.union(report.tags or ()))[:MAX_LABELS])
