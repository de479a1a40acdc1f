"""The metadata and tags of LangChain and LangGraph, which mean the same whichever client carried them."""

from decimal import Decimal
from typing import Any

from ingest.conventions.values import as_count, as_label
from ingest.protocols.limits import MAX_LABELS
from traces.messages.parts import first
from traces.records import Report
from traces.text import fingerprint, label

THREAD_KEYS = ("thread_id", "threadId", "session_id", "sessionId", "conversation_id", "conversationId")
USER_KEYS = ("user_id", "userId")
_AGENT_KEYS = ("agent_name", "agent")
_GRAPHS = ("langgraph", "langchain_create_agent")

_OWN_KEYS = frozenset(
    {*THREAD_KEYS, *USER_KEYS, "checkpoint_ns", "checkpoint_id", "usage_metadata", "is_langchain_root", "tags"}
)
_OWN_PREFIXES = ("langgraph_", "ls_", "lc_", "LANGSMITH_", "LANGCHAIN_", "langfuse_", "__", "checkpoint_")
_OWN_TAGS = ("graph:step:", "seq:step:", "map:key:", "branch:", "condition:", "retry:", "langsmith:", "nostream")


def read_metadata(report: Report, metadata: dict[str, Any]) -> None:
    """Call this once the span's kind is known."""
    if "langgraph_node" in metadata:
        place(
            report, metadata["langgraph_node"], metadata.get("langgraph_checkpoint_ns"), metadata.get("langgraph_step")
        )
        _read_join(report, metadata.get("langgraph_triggers"))
    report.thread_id = report.thread_id or as_label(first(metadata, *THREAD_KEYS))
    report.user_id = report.user_id or as_label(first(metadata, *USER_KEYS))
    if report.task is None:
        report.agent = report.agent or as_label(first(metadata, *_AGENT_KEYS, "lc_agent_name"))
        if report.kind == "other" and metadata.get("ls_integration") in _GRAPHS and "langgraph_node" not in metadata:
            report.kind = "agent"
    elif report.kind in ("model", "tool"):
        return  # what they add to their node's metadata is the call's parameters
    add_metadata(report, metadata)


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
        if key not in _OWN_KEYS and not key.startswith(_OWN_PREFIXES) and isinstance(value, str | int | float | Decimal)
    }
    if pairs:
        report.metadata = tuple(sorted((dict(report.metadata or ()) | pairs).items())[:MAX_LABELS])


def add_tags(report: Report, tags: Any) -> None:
    if not isinstance(tags, list):
        tags = [tags]
    if own := {label(tag) for tag in tags if isinstance(tag, str) and tag and not tag.startswith(_OWN_TAGS)}:
        report.tags = tuple(sorted(own.union(report.tags or ()))[:MAX_LABELS])
