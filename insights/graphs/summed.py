"""An agent's graph over many runs, from the rollups."""

import math
from collections import Counter, defaultdict

from msgspec import Struct

from insights.bars import Bars
from insights.graphs import topology
from insights.graphs.paths import GraphPath, commonest_paths
from insights.graphs.selection import Selection
from insights.models import DeclaredGraph
from traces.prices import dollars
from traces.rollups import Dimension, Histogram, Sums

MAX_BARS = 30


class GraphNode(Struct):
    """A subgraph's usage includes that of the nodes inside it."""

    name: str
    parent: str | None
    visits: int
    errors: int
    p50_ms: float | None
    p95_ms: float | None
    model_calls: int
    tokens: int
    cost_usd: str | None
    unpriced_calls: int


class GraphEdge(Struct):
    source: str
    target: str
    count: int
    probability: float  # its share of all that left the source
    conditional: bool | None  # None unless it was declared


class GraphEnding(Struct):
    node: str
    status: str
    count: int
    share: float


class Distribution(Struct):
    p50: float
    p95: float
    histogram: Bars


class Network(Struct):
    runs: int
    nodes: list[GraphNode]
    edges: list[GraphEdge]


class AgentGraph(Network):
    agent: str
    declared_version: str | None
    paths: list[GraphPath]
    path_count: int
    endings: list[GraphEnding]
    steps: Distribution | None
    tokens: Distribution | None


def agent_graph(selection: Selection) -> AgentGraph:
    declaration = topology.find_declaration(selection)
    runs = selection.read(Dimension.RUN, histograms=True).get((), Sums())
    network = read_network(selection, runs.count, declaration)
    endings = selection.read(Dimension.ENDING, "key", "detail")
    ended = sum(sums.count for sums in endings.values()) or 1
    paths, path_count = commonest_paths(selection, ended)
    return AgentGraph(
        runs=runs.count,
        nodes=network.nodes,
        edges=network.edges,
        agent=selection.agent,
        declared_version=declaration.version if declaration else None,
        paths=paths,
        path_count=path_count,
        endings=[
            GraphEnding(node, status, sums.count, sums.count / ended)
            for (node, status), sums in sorted(endings.items(), key=lambda item: (-item[1].count, item[0]))
        ],
        steps=_distribution(runs, Histogram.STEPS),
        tokens=_distribution(runs, Histogram.TOKENS),
    )


def read_network(selection: Selection, runs: int, declaration: DeclaredGraph | None) -> Network:
    declared = topology.declared_links(declaration)
    taken = Counter({link: sums.count for link, sums in selection.read(Dimension.EDGE, "key", "detail").items()})
    leaving: Counter[str] = Counter()
    for (source, _), count in taken.items():
        leaving[source] += count
    links = sorted({*taken, *declared})
    edges = [
        GraphEdge(link[0], link[1], taken[link], taken[link] / (leaving[link[0]] or 1), declared.get(link))
        for link in links
    ]

    visits = {name: sums for (name,), sums in selection.read(Dimension.NODE, "key", histograms=True).items()}
    spend: dict[str, Sums] = defaultdict(Sums)
    names = dict.fromkeys(topology.node_names(links, visits, declaration.nodes if declaration else ()))
    for (caller,), sums in selection.read(Dimension.CALL, "detail").items():
        for name in topology.lineage(caller, names):
            spend[name] += sums
    nodes = [_node(name, topology.parent_of(name, names), visits.get(name, Sums()), spend[name]) for name in names]
    return Network(runs, nodes, edges)


def _node(name: str, parent: str | None, visits: Sums, spend: Sums) -> GraphNode:
    p50, p95 = (None if us is None else round(us / 1000, 3) for us in visits.percentiles(Histogram.DURATION, 50, 95))
    return GraphNode(
        name=name,
        parent=parent,
        visits=visits.count,
        errors=visits.errors,
        p50_ms=p50,
        p95_ms=p95,
        model_calls=spend.model_calls,
        tokens=spend.input_tokens + spend.output_tokens,
        cost_usd=None if 0 < spend.model_calls == spend.unpriced_calls else dollars(spend.cost),
        unpriced_calls=spend.unpriced_calls,
    )


def _distribution(runs: Sums, histogram: Histogram) -> Distribution | None:
    bins = [(round(value), count) for value, count in runs.bins(histogram)]
    if not bins:
        return None
    lowest, span = bins[0][0], bins[-1][0] + 1 - bins[0][0]
    width = math.ceil(span / MAX_BARS)
    counts = [0] * math.ceil(span / width)
    for value, count in bins:
        counts[(value - lowest) // width] += count
    p50, p95 = (round(value or 0) for value in runs.percentiles(histogram, 50, 95))
    return Distribution(p50, p95, Bars([lowest + bar * width for bar in range(len(counts) + 1)], counts))
