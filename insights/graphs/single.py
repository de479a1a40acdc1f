"""One run's way through its graph."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from datetime import datetime

from msgspec import Struct

from insights.graphs import topology
from insights.graphs.selection import Selection
from traces import shape
from traces.clock import moment
from traces.prices import dollars
from traces.rollups import Dimension, Range
from traces.runs import Run
from traces.spans import Span
from traces.tree import START


class RunNode(Struct):
    name: str
    parent: str | None
    visits: int
    running: int


class RunEdge(Struct):
    source: str
    target: str
    count: int


class RunStep(Struct):
    """One execution of one node."""

    span_id: str
    node: str
    step: int | None
    status: str
    message: str | None  # its error, or its question to a person
    started_at: datetime
    duration_ms: float | None
    cost_usd: str | None  # None when it made no priced call
    came_from: list[str]
    next: list[str]


class RunGraph(Struct):
    """Nodes and edges with a count of 0 are the rest of the agent's graph, so a live drawing keeps its shape."""

    agent: str
    status: str
    live_steps: bool
    nodes: list[RunNode]
    edges: list[RunEdge]
    steps: list[RunStep]  # in start order


def run_graph(run: Run) -> RunGraph:
    trace = run.trace
    steps = _steps(run)
    taken = shape.edges(run.spans)
    visits = Counter(step.node for step in steps)
    running = Counter(step.node for step in steps if step.status == "running")
    links = sorted({*taken, *_other_links(run, set(visits))}) if steps else []
    names = dict.fromkeys(topology.node_names(links, visits))
    nodes = [RunNode(name, topology.parent_of(name, names), visits[name], running[name]) for name in names]
    edges = [RunEdge(*link, taken[link]) for link in links]
    return RunGraph(trace.agent, trace.status, trace.live_steps, nodes, edges, steps)


def _other_links(run: Run, visited: set[str]) -> set[topology.Link]:
    trace = run.trace
    selection = Selection(Range(trace.project_id), trace.agent, trace.graph_version or "")
    if declaration := topology.find_declaration(selection):
        return set(topology.declared_links(declaration))
    # Unnamed graphs of one service share an agent's name, so only what lies ahead of this run belongs to it.
    return topology.links_from(visited, selection.read(Dimension.EDGE, "key", "detail"))


def _steps(run: Run) -> list[RunStep]:
    costs: Counter[str] = Counter()
    for call, executions in executions_around(
        run, [span for span in run.spans if span.counted and span.cost is not None]
    ):
        costs.update(dict.fromkeys(executions, call.cost or 0))
    unfinished = "running" if run.trace.status == "running" else "incomplete"
    steps = {}
    for span, came_from, onward in _neighbours(run):
        report, duration = span.report, span.duration_us
        steps[report.span_id] = RunStep(
            span_id=report.span_id,
            node=span.node or "",
            step=report.step,
            status=report.outcome or unfinished,
            message=report.message,
            started_at=moment(span.started_us),
            duration_ms=None if duration is None else duration / 1000,
            cost_usd=dollars(costs[report.span_id]) if report.span_id in costs else None,
            came_from=came_from,
            next=onward,
        )
    return [steps[span_id] for span_id in run.by_id if span_id in steps]


def _neighbours(run: Run) -> Iterator[tuple[Span, list[str], list[str]]]:
    """Each execution with the nodes that led to it and those that it led to."""
    for steps in shape.invocations(run.spans):
        first = steps[0][0].report
        prefix = f"{first.scope}/" if first.scope else ""
        graph = run.by_id.get(first.parent_id or "")
        sources = [prefix + (shape.RESUME if graph and graph.report.resumed else START)]
        led_to: list[dict[str, set[str]]] = []
        came_from = {}
        for step in steps:
            led_to.append(defaultdict(set))
            for span in step:
                came_from[span.report.span_id] = [prefix + name for name in span.report.after or ()] or sources
                for source in came_from[span.report.span_id]:
                    led_to[-1][source].add(span.node or "")
            sources = shape.names(step)
        ended = graph and graph.report.outcome == "ok" and all(span.report.outcome == "ok" for span in steps[-1])
        led_to.append({name: {prefix + shape.END} for name in sources} if ended else {})
        for step, onward in zip(steps, led_to[1:], strict=True):
            for span in step:
                yield span, came_from[span.report.span_id], sorted(onward.get(span.node or "", ()))


def executions_around(run: Run, spans: list[Span]) -> Iterator[tuple[Span, list[str]]]:
    """Each span with the node executions around it, innermost first. A retried node's attempts are one."""
    last_attempt = {(span.report.parent_id, span.report.task): span.report.span_id for span in shape.visits(run.spans)}
    around: dict[str | None, list[str]] = {}
    for inner in spans:
        chain: dict[str, Span] = {}
        span: Span | None = inner
        while span and span.report.span_id not in around and span.report.span_id not in chain:
            chain[span.report.span_id] = span
            span = run.by_id.get(span.report.parent_id or "")
        executions = around.get(span.report.span_id, []) if span else []
        for span_id, span in reversed(chain.items()):
            if span.is_node:
                executions = [last_attempt[span.report.parent_id, span.report.task], *executions]
            around[span_id] = executions
        yield inner, executions
