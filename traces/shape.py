"""The way that a run took through its graph."""

from collections import Counter, defaultdict
from itertools import groupby

from traces.spans import Span
from traces.text import label
from traces.tree import START

END = "__end__"
# Where a run begins that continues an interrupted one: its first node is not the graph's first.
RESUME = "__resume__"

Step = list[Span]


def visits(spans: list[Span]) -> list[Span]:
    """One span for each execution of a node, in start order: the last attempt, where it was retried."""
    return list({(span.report.parent_id, span.report.task): span for span in spans if span.is_node}.values())


def path(spans: list[Span]) -> list[str]:
    return [span.node or "" for span in visits(spans) if span.report.scope is None]


def invocations(spans: list[Span]) -> list[list[Step]]:
    """The supersteps of each invocation of a graph or subgraph. The nodes of one step ran in parallel."""
    by_graph: dict[tuple[str | None, str | None], list[Span]] = defaultdict(list)
    for span in visits(spans):
        by_graph[span.report.parent_id, span.report.scope].append(span)
    return [_steps(nodes) for nodes in by_graph.values()]


def _steps(nodes: list[Span]) -> list[Step]:
    if any(node.report.step is None for node in nodes):
        return [[node] for node in nodes]
    ordered = sorted(nodes, key=lambda node: node.report.step or 0)
    return [list(step) for _, step in groupby(ordered, key=lambda node: node.report.step)]


def names(step: Step) -> list[str]:
    return [step[0].node or ""] if len(step) == 1 else sorted({span.node or "" for span in step})


def edges(spans: list[Span], graphs: list[list[Step]] | None = None) -> Counter[tuple[str, str]]:
    """How often each edge was taken: once for each execution of its target. A subgraph has its own start and end."""
    found: Counter[tuple[str, str]] = Counter()
    graphs = graphs or invocations(spans)
    reports = {span.report.span_id: span.report for span in spans} if graphs else {}
    for steps in graphs:
        first = steps[0][0].report
        prefix = f"{first.scope}/" if first.scope else ""
        graph = reports.get(first.parent_id or "")
        sources = [label(prefix + (RESUME if graph and graph.resumed else START))]
        ran: set[str] = set()
        for step in steps:
            for span in step:
                # A join names what the node can wait for, which says nothing if none of that has just run.
                after = span.report.after and ran.intersection(label(prefix + name) for name in span.report.after)
                for source in sorted(after) if after and not after.isdisjoint(sources) else sources:
                    found[source, span.node or ""] += 1
            sources = names(step)
            ran.update(sources)
        if graph and graph.outcome == "ok" and all(span.report.outcome == "ok" for span in steps[-1]):
            found.update((source, label(prefix + END)) for source in sources)
    return found


def top_steps(graphs: list[list[Step]]) -> list[list[str]]:
    """The top graph's steps, each as the sorted names of its nodes."""
    return [names(step) for steps in graphs if steps[0][0].report.scope is None for step in steps]
