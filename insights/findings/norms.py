"""What is usual for an agent, from the rollups."""

import time
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta

from traces.models import Trace
from traces.rollups import Dimension, Histogram, Range, Sums

MIN_HISTORY = 20  # fewer values say little about what is rare
HISTORY = timedelta(days=28)
MAX_CACHED = 1000
MAX_CACHE_S = 60


@dataclass(frozen=True, slots=True)
class Norm:
    median: float
    high: float  # the 99th percentile, or in a short history the fourth largest, since it may hold the outlier itself

    @classmethod
    def of(cls, sums: Sums, histogram: Histogram) -> Norm | None:
        count = sum(times for _, times in sums.bins(histogram))
        if count < MIN_HISTORY:
            return None
        median, high = sums.percentiles(histogram, 50, min(99, 100 * (count - 3.5) / count))
        return cls(median or 0, high or 0)

    def limit(self, times_median: float, times_high: float) -> float:
        """The second factor spares an agent whose runs are of a few very different sizes."""
        return max(times_median * self.median, times_high * self.high)


@dataclass(slots=True)
class Norms:
    """An agent with no history has none of these."""

    runs: int = 0  # however they ended, as in the sums by node
    steps: Norm | None = None
    tokens: Norm | None = None
    cost: Norm | None = None
    duration: Norm | None = None
    node_durations: dict[str, Norm] = field(default_factory=dict)
    visits: dict[str, int] = field(default_factory=dict)
    spend: dict[str, Sums] = field(default_factory=dict)  # by node; "" is outside any node
    read_at: float = field(default_factory=time.monotonic)

    @property
    def expired(self) -> bool:
        """A short history changes fast, and is cheap to read."""
        return self.steps is None or time.monotonic() - self.read_at > min(self.runs / 10, MAX_CACHE_S)


Key = tuple[int, str, datetime]

_cache: dict[Key, Norms] = {}


def _key(trace: Trace) -> Key:
    """A run is judged by the weeks up to its own day, so that a late or imported one has a history too."""
    day = trace.started_at.astimezone(UTC).replace(hour=0, minute=0, second=0, microsecond=0)
    return trace.project_id, trace.agent, day


def norms_of(traces: Iterable[Trace], *, fresh: bool = False) -> list[Norms]:
    keys = [_key(trace) for trace in traces]
    if len(_cache) > MAX_CACHED:
        _cache.clear()
    found = {key: norms for key in set(keys) if not fresh and (norms := _cache.get(key)) and not norms.expired}
    missing = defaultdict(list)
    for project_id, agent, day in set(keys) - found.keys():
        missing[project_id, day].append(agent)
    for (project_id, day), agents in missing.items():
        for agent, norms in _read(project_id, agents, day).items():
            found[project_id, agent, day] = _cache[project_id, agent, day] = norms
    return [found[key] for key in keys]


def _read(project_id: int, agents: list[str], day: datetime) -> dict[str, Norms]:
    days = Range(project_id, day - HISTORY, day + timedelta(days=2))  # a run's calls can end after midnight
    found = {agent: Norms() for agent in agents}
    healthy: dict[str, Sums] = defaultdict(Sums)
    runs = days.read(Dimension.RUN, by=["agent", "key"], histograms=True, agent=agents)
    for (agent, status), sums in runs.items():
        found[agent].runs += sums.count
        if status in ("ok", "interrupted"):
            healthy[agent] += sums
    known = [agent for agent, sums in healthy.items() if sums.count >= MIN_HISTORY]
    if not known:
        return found
    for agent in known:
        norms, sums = found[agent], healthy[agent]
        norms.steps, norms.tokens = Norm.of(sums, Histogram.STEPS), Norm.of(sums, Histogram.TOKENS)
        norms.cost, norms.duration = Norm.of(sums, Histogram.COST), Norm.of(sums, Histogram.DURATION)
    nodes = days.read(Dimension.NODE, by=["agent", "key"], histograms=True, agent=known)
    for (agent, node), sums in nodes.items():
        found[agent].visits[node] = sums.count
        if norm := Norm.of(sums, Histogram.DURATION):
            found[agent].node_durations[node] = norm
    for (agent, node), sums in days.read(Dimension.CALL, by=["agent", "detail"], agent=known).items():
        found[agent].spend[node] = sums
    return found
