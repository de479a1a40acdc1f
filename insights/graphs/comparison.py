"""What changed between two versions or two time ranges of one agent."""

from typing import Literal

from msgspec import Struct

from insights.graphs import topology
from insights.graphs.selection import Selection
from insights.graphs.summed import GraphNode, Network, read_network
from traces.rollups import Dimension, Sums

Presence = Literal["added", "removed", "kept"]


class Shift(Struct):
    before: float | None
    after: float | None
    difference: float | None


class NodeShift(Struct):
    name: str
    parent: str | None
    change: Presence
    visits_per_run: Shift
    cost_usd_per_run: Shift
    p95_ms: Shift
    error_rate: Shift


class EdgeShift(Struct):
    source: str
    target: str
    change: Presence
    probability: Shift


class GraphComparison(Struct):
    agent: str
    runs_before: int
    runs_after: int
    nodes: list[NodeShift]
    edges: list[EdgeShift]


def compare(base: Selection, other: Selection) -> GraphComparison:
    sides = _network(base), _network(other)
    nodes = [{node.name: node for node in side.nodes} for side in sides]
    edges = [{(edge.source, edge.target): edge.probability for edge in side.edges} for side in sides]
    names = dict.fromkeys(sorted({*nodes[0], *nodes[1]}))
    node_shifts = []
    for name in names:
        before, after = (_measures(known.get(name), side.runs) for known, side in zip(nodes, sides, strict=True))
        change = _presence(name in nodes[0], name in nodes[1])
        shifts = map(_shift, before, after, strict=True)
        node_shifts.append(NodeShift(name, topology.parent_of(name, names), change, *shifts))
    edge_shifts = []
    for link in sorted({*edges[0], *edges[1]}):
        shares = [known.get(link, 0) if side.runs else None for known, side in zip(edges, sides, strict=True)]
        edge_shifts.append(EdgeShift(*link, _presence(link in edges[0], link in edges[1]), _shift(*shares)))
    return GraphComparison(base.agent, sides[0].runs, sides[1].runs, node_shifts, edge_shifts)


def _network(selection: Selection) -> Network:
    """A time range is judged by what ran in it. Today's declaration would hide what was added since."""
    declaration = topology.find_declaration(selection) if selection.version else None
    return read_network(selection, selection.read(Dimension.RUN).get((), Sums()).count, declaration)


def _measures(node: GraphNode | None, runs: int) -> list[float | None]:
    if not runs:
        return [None] * 4
    if not node or not node.visits:
        return [0, 0, None, None]
    cost = None if node.cost_usd is None else float(node.cost_usd) / runs
    return [node.visits / runs, cost, node.p95_ms, node.errors / node.visits]


def _shift(before: float | None, after: float | None) -> Shift:
    return Shift(before, after, None if before is None or after is None else after - before)


def _presence(before: bool, after: bool) -> Presence:
    return "kept" if before and after else "removed" if before else "added"
