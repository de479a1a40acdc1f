"""An agent's node names and edges. A subgraph's nodes are "outer/inner", with a start and an end."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator

from insights.graphs.selection import Selection
from insights.models import DeclaredGraph
from traces.shape import END, RESUME
from traces.tree import START

Link = tuple[str, str]


def is_terminal(name: str) -> bool:
    return name.rpartition("/")[2] in (START, END, RESUME)


def lineage(name: str, nodes: Collection[str]) -> Iterator[str]:
    """The node and then the subgraphs around it. A slash that no known node precedes is just part of a name."""
    while name:
        if name in nodes:
            yield name
        name = name.rpartition("/")[0]


def parent_of(name: str, nodes: Collection[str]) -> str | None:
    return next(lineage(name.rpartition("/")[0], nodes), None)


def node_names(links: Iterable[Link], *named: Iterable[str]) -> list[str]:
    return sorted(name for name in set().union(*links, *named) if not is_terminal(name))


def find_declaration(selection: Selection) -> DeclaredGraph | None:
    """With no version, the one declared last."""
    during, agent, version = selection
    declarations = DeclaredGraph.objects.filter(project_id=during.project_id, agent=agent).order_by("-last_seen")
    return (declarations if version is None else declarations.filter(version=version)).first()


def declared_links(declaration: DeclaredGraph | None) -> dict[Link, bool]:
    """Whether each declared edge is conditional."""
    edges = declaration.edges if declaration else []
    return {(edge["source"], edge["target"]): edge["conditional"] for edge in edges}


def links_from(nodes: Iterable[str], links: Iterable[Link]) -> set[Link]:
    """The edges that can be reached from some nodes."""
    targets = defaultdict(list)
    for source, target in links:
        targets[source].append(target)
    found: set[Link] = set()
    waiting = list(nodes)
    while waiting:
        source = waiting.pop()
        for target in targets.pop(source, ()):
            found.add((source, target))
            waiting += [target, f"{target}/{START}"]
    return found
