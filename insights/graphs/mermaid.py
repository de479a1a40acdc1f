"""A graph as a Mermaid flowchart."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from insights.graphs import topology
from insights.graphs.single import RunEdge, RunNode
from insights.graphs.summed import GraphEdge, GraphNode

_SYNTAX = re.compile(r"[^\w .,:/+×%()-]")


def flowchart(nodes: Sequence[GraphNode | RunNode], edges: Sequence[GraphEdge | RunEdge]) -> str:
    """Names appear only inside quoted labels, as ids such as `end` are Mermaid's own words."""
    visits = {node.name: node.visits for node in nodes}
    names = sorted({*visits, *(name for edge in edges for name in (edge.source, edge.target))})
    ids = {name: f"n{number}" for number, name in enumerate(names)}
    members = defaultdict(list)
    for name in names:
        members[topology.parent_of(name, visits)].append(name)

    def declare(parent: str | None) -> Iterator[str]:
        for name in members[parent]:
            short = name[len(parent) + 1 :] if parent else name
            if name not in visits:
                yield f"{ids[name]}([{_quoted(short.strip('_'))}])"
                continue
            shown = f"{ids[name]}[{_quoted(f'{short} ×{visits[name]}')}]"
            yield from (f"subgraph {shown}", *_indented(declare(name)), "end") if members[name] else (shown,)

    def link(edge: GraphEdge | RunEdge) -> str:
        text = f"{edge.count} ({edge.probability:.0%})" if isinstance(edge, GraphEdge) else str(edge.count)
        arrow = f"-->|{_quoted(text)}|" if edge.count else "-.->"
        return f"{ids[edge.source]} {arrow} {ids[edge.target]}"

    return "\n".join(["flowchart TD", *_indented([*declare(None), *map(link, edges)])]) + "\n"


def _indented(lines: Iterable[str]) -> list[str]:
    return [f"    {line}" for line in lines]


def _quoted(text: str) -> str:
    return '"' + _SYNTAX.sub(lambda found: f"#{ord(found[0])};", text) + '"'
