"""The agents that have a graph, and their declared versions."""

from collections import defaultdict
from datetime import datetime

from msgspec import Struct

from insights.models import DeclaredGraph
from traces.rollups import Dimension, Range


class GraphVersion(Struct):
    version: str
    runs: int
    first_seen: datetime
    last_seen: datetime


class GraphAgent(Struct):
    name: str
    runs: int
    has_graph: bool
    versions: list[GraphVersion]  # newest first


def list_agents(project_id: int) -> list[GraphAgent]:
    """Over all time: those with a graph first, and among them the busiest."""
    agents: dict[str, GraphAgent] = {}
    runs: dict[tuple[str, ...], int] = defaultdict(int)
    for (name, version), sums in Range(project_id).read(Dimension.RUN, by=["agent", "version"]).items():
        runs[name, version] = sums.count
        agent = agents.setdefault(name, GraphAgent(name, 0, False, []))
        agent.runs += sums.count
        agent.has_graph |= sums.steps > 0
    declared = DeclaredGraph.objects.filter(project_id=project_id).order_by("-first_seen")
    for name, version, first_seen, last_seen in declared.values_list("agent", "version", "first_seen", "last_seen"):
        agent = agents.setdefault(name, GraphAgent(name, 0, True, []))
        agent.has_graph = True
        agent.versions.append(GraphVersion(version, runs[name, version], first_seen, last_seen))
    return sorted(agents.values(), key=lambda agent: (not agent.has_graph, -agent.runs, agent.name))
