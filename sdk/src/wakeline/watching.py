"""`watch`: a graph's declared shape, its nodes' labels and its per-run limits."""

from __future__ import annotations

import json
import math
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple, TypeVar

from wakeline import lifecycle
from wakeline.errors import Contained, log
from wakeline.ids import digest
from wakeline.spans import UNNAMED_GRAPH

Graph = TypeVar("Graph")
Label = str | tuple[str, str] | Mapping[str, str]

METADATA_KEY = "wakeline_watch"
LIMITS = ("steps", "tokens", "cost_usd", "seconds")
START, END = "__start__", "__end__"

# By key. A graph carries only that, since LangGraph copies its metadata into every checkpoint.
watches: dict[str, Watch] = {}

_describing = Contained("describing a watched graph")


class Watch(NamedTuple):
    key: str
    name: str | None  # chosen by the application
    graph_name: str
    version: str
    shape: dict[str, Any]
    labels: dict[str, dict[str, str]]
    limits: dict[str, float]

    def agent(self, service: str) -> str:
        return self.name or (service if self.graph_name == UNNAMED_GRAPH else self.graph_name)

    def declaration(self, agent: str) -> dict[str, Any]:
        limits = {name: str(value) if name == "cost_usd" else value for name, value in self.limits.items()}
        declared = {"agent": agent, "version": self.version, "labels": self.labels, "limits": limits}
        return declared | self.shape


def watch(
    graph: Graph,
    name: str | None = None,
    *,
    labels: Mapping[str, Label] | None = None,
    limits: Mapping[str, Any] | None = None,
) -> Graph:
    """Return a copy of a compiled graph whose runs bring its declared shape and keep to `limits`.

    `labels` gives a node the words, or the words and icon, that a thread's status shows while it runs.
    `limits` takes `steps`, `tokens`, `cost_usd` and `seconds`.
    """
    compiled: Any = graph
    if not hasattr(compiled, "get_subgraphs"):
        log.error("wakeline.watch did nothing: it takes a compiled LangGraph graph, not %s.", type(graph).__name__)
        return graph
    shape: dict[str, Any] = {"nodes": [], "edges": []}
    named: dict[str, dict[str, str]] = {}
    # Limits hold even if this fails.
    with _describing:
        shape["nodes"] = sorted(_nodes(compiled, ""))
        edges = sorted(set(_edges(compiled, "")))
        shape["edges"] = [dict(zip(("source", "target", "conditional"), edge, strict=True)) for edge in edges]
        named = {str(node): _label(label) for node, label in (labels or {}).items()}
    with _describing:
        graph_name = (compiled.config or {}).get("run_name") or compiled.get_name()
        described = (name and str(name), graph_name, _digest(shape), shape, named, dict(_limits(limits or {})))
        watched = Watch(_digest(described), *described)
        watches[watched.key] = watched
        if lifecycle.client:
            lifecycle.client.declare(watched, watched.agent(lifecycle.client.settings.service))
        graph = compiled.with_config(metadata={METADATA_KEY: watched.key})
    return graph


def _digest(value: Any) -> str:
    return digest(json.dumps(value, sort_keys=True))[:12]


def _label(label: Label) -> dict[str, str]:
    if isinstance(label, Mapping):
        return {"name": str(label["name"]), "icon": str(label.get("icon", ""))}
    text, icon = (label, "") if isinstance(label, str) else label
    return {"name": str(text), "icon": str(icon)}


def _limits(limits: Mapping[str, Any]) -> Iterator[tuple[str, float]]:
    for kind, value in limits.items():
        if value is None:
            continue
        try:
            amount = float(value)
        except (TypeError, ValueError):
            amount = math.nan
        if kind not in LIMITS:
            log.error("wakeline.watch has no limit called %r. The limits are %s.", kind, ", ".join(LIMITS))
        elif not 0 < amount < math.inf:
            log.error("wakeline.watch left out the limit %r: it must be a number above zero, not %r.", kind, value)
        else:
            yield kind, math.ceil(amount) if kind in ("steps", "tokens") else amount


def _nodes(graph: Any, prefix: str) -> Iterator[str]:
    yield from (prefix + node for node in graph.nodes if node != START)
    for node, subgraph in _subgraphs(graph):
        yield from _nodes(subgraph, f"{prefix}{node}/")


def _edges(graph: Any, prefix: str) -> Iterator[tuple[str, str, bool]]:
    """From the builder, since `get_graph` invents an edge to the end for a branch that names no destinations."""
    if builder := getattr(graph, "builder", None):
        edges = [(source, target, False) for source, target in builder.edges]
        edges += [(source, target, False) for sources, target in builder.waiting_edges for source in sources]
        for source, branches in builder.branches.items():
            edges += [(source, target, True) for each in branches.values() for target in (each.ends or {}).values()]
        edges += [(node, target, True) for node, spec in builder.nodes.items() for target in spec.ends or ()]
        known = {*builder.nodes, START, END}  # a handoff's destination is in another graph
        yield from ((prefix + source, prefix + target, flag) for source, target, flag in edges if target in known)
    for node, subgraph in _subgraphs(graph):
        yield from _edges(subgraph, f"{prefix}{node}/")


def _subgraphs(graph: Any) -> list[tuple[str, Any]]:
    return [(node, subgraph) for node, subgraph in graph.get_subgraphs() if hasattr(subgraph, "get_subgraphs")]
