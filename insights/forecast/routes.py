"""Where a run goes after each node: checking that, and changing it for a what-if."""

import difflib
import math
from collections.abc import Callable, Collection, Iterable

from msgspec import Struct
from msgspec.structs import replace

from insights.forecast.question import Description, EdgeChange, WhatIf
from insights.forecast.text import ForecastError
from traces.shape import END

SUM_TOLERANCE = 0.002  # lets thirds be written as 0.333


class Route(Struct, frozen=True):
    next: dict[str, float]
    max_visits: int | None = None
    then: str = END

    @property
    def exits(self) -> list[str]:
        return [*self.next, self.then]

    @property
    def likely(self) -> list[str]:
        return [target for target, probability in self.next.items() if probability > 0]


class Routes(Struct, frozen=True):
    start: dict[str, float]
    nodes: dict[str, Route]
    max_steps: int | None = None


def described_routes(description: Description) -> Routes:
    nodes = {}
    if END in description.nodes:
        raise ForecastError(f'"{END}" stands for the end of a run, so no node may have that name.')
    for name, node in sorted(description.nodes.items()):
        if node is None:
            nodes[name] = Route({END: 1})
            continue
        if node.then and not node.max_visits:
            raise ForecastError(f'Node "{name}" has "then" but no "max_visits" to say when.')
        shares = {node.next: 1.0} if isinstance(node.next, str) else node.next or {END: 1.0}
        nodes[name] = Route(_normalise(name, shares), node.max_visits, node.then or END)
    require_node(description.start, nodes, '"start"')
    for name, route in nodes.items():
        for target in route.exits:
            if target != END:
                require_node(target, nodes, f'Node "{name}"')
    return Routes({description.start: 1}, nodes, description.max_steps)


def require_node(name: str, known: Collection[str], subject: str) -> None:
    if name not in known:
        hint = "".join(f' Did you mean "{near}"?' for near in difflib.get_close_matches(name.lower(), known, n=1))
        raise ForecastError(f'{subject} names the unknown node "{name}".{hint}')


def _normalise(name: str, shares: dict[str, float]) -> dict[str, float]:
    for target, probability in shares.items():
        if not 0 <= probability <= 1:
            raise ForecastError(f'The probability from "{name}" to "{target}" is {probability:g}, not from 0 to 1.')
    total = math.fsum(shares.values())
    if abs(total - 1) > SUM_TOLERANCE:
        raise ForecastError(f'The probabilities out of "{name}" sum to {total:g}, not 1.')
    return {target: shares[target] / total for target in sorted(shares)}  # so that the order written changes nothing


def change_routes(routes: Routes, what_if: WhatIf) -> Routes:
    nodes = dict(routes.nodes)
    for source in dict.fromkeys(edge.source for edge in what_if.edges):
        require_node(source, nodes, "A what-if edge")
        changes = [edge for edge in what_if.edges if edge.source == source]
        for edge in changes:
            require_node(edge.target, [*nodes, END], "A what-if edge")
        nodes[source] = replace(nodes[source], next=_reweigh(source, nodes[source].next, changes))
    for cap in what_if.caps:
        require_node(cap.node, nodes, "A what-if cap")
        then = cap.then or nodes[cap.node].then
        require_node(then, [*nodes, END], "A what-if cap")
        nodes[cap.node] = replace(nodes[cap.node], max_visits=cap.max_visits, then=then)
    return Routes(routes.start, nodes, what_if.max_steps or routes.max_steps)


def _reweigh(source: str, shares: dict[str, float], changes: list[EdgeChange]) -> dict[str, float]:
    """The edges that were not set share what is left, in their old proportions."""
    fixed = {edge.target: edge.probability for edge in changes}
    others = sum(probability for target, probability in shares.items() if target not in fixed)
    scale = max(0, 1 - sum(fixed.values())) / others if others else 0
    return _normalise(source, {target: probability * scale for target, probability in shares.items()} | fixed)


def require_ending(routes: Routes) -> None:
    """Every run ends if the end stays within reach of each node, even after all caps are used up."""
    if routes.max_steps:
        return
    nodes = routes.nodes

    def onward(name: str) -> list[str]:
        route = nodes[name]
        return (route.likely if route.max_visits != 1 else []) + ([route.then] if route.max_visits else [])

    def at_last(name: str) -> list[str]:
        return [nodes[name].then] if nodes[name].max_visits else nodes[name].likely

    reachable = _reach(routes.start, onward) - {END}
    futures = {name: _reach([name], at_last) for name in reachable}
    traps = [future for future in futures.values() if END not in future]
    if traps:
        names = ", ".join(f'"{name}"' for name in sorted(min(traps, key=lambda trap: (len(trap), sorted(trap)))))
        raise ForecastError(f"This graph can't end: nothing leads out of {names}. Add an exit or a cap.")


def looping_nodes(routes: Routes) -> list[str]:
    nodes = routes.nodes
    return [name for name, route in nodes.items() if name in _reach(route.exits, lambda at: nodes[at].exits)]


def _reach(starts: Iterable[str], onward: Callable[[str], list[str]]) -> set[str]:
    found = set(starts)
    waiting = list(found)
    while waiting:
        if (name := waiting.pop()) != END:
            fresh = set(onward(name)) - found
            found |= fresh
            waiting += fresh
    return found
