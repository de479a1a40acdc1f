"""Moves many simulated runs through a graph at once. The runs that are at one node in one step form a cohort."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from itertools import accumulate, count, pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from insights.forecast.question import MAX_STEPS
from insights.forecast.routes import Route, Routes
from insights.forecast.text import ForecastError
from traces.shape import END

Array = NDArray[Any]
Cohorts = Iterator[tuple[str, Array]]

BATCH = 1 << 16  # runs walked together: their arrays stay in the processor's cache
MAX_WORK = 200_000_000  # node visits, about five seconds of one core
COHORT_WORK = 1_000  # NumPy's fixed cost of handling a cohort, in visits
EXITS_PER_VISIT = 8  # sorting a cohort among this many exits costs as much as visiting the node


@dataclass
class Sample:
    """What was simulated. Each array has an entry per run; the counters are sums over all of them."""

    steps: Array
    input_tokens: Array
    output_tokens: Array
    costs: Array  # a row per scenario
    endings: Counter[str] = field(default_factory=Counter)
    visits: Counter[str] = field(default_factory=Counter)

    @classmethod
    def empty(cls, runs: int, scenarios: int) -> Sample:
        steps, inputs, outputs = np.zeros((3, runs), np.int64)
        return cls(steps, inputs, outputs, np.zeros((scenarios, runs), np.float32))


def batches(runs: int) -> Iterator[tuple[slice, int, float]]:
    """Each batch's place, size and share of the work allowed, so that too much work is refused in the first."""
    parts = -(-runs // BATCH)
    for part in range(parts):
        first, last = runs * part // parts, runs * (part + 1) // parts
        yield slice(first, last), last - first, MAX_WORK / parts


def walk(
    routes: Routes, cohorts: Cohorts, visit: Callable[[str, Array], Cohorts], allowance: float
) -> Iterator[tuple[str, int, Array]]:
    """Yields each group of runs that ends, with its last node and its number of steps."""
    waiting = {name: [runs] for name, runs in cohorts}
    for step in count(1):
        arriving = defaultdict(list)
        for name, parts in waiting.items():
            runs = parts[0] if len(parts) == 1 else np.concatenate(parts)
            allowance -= (len(runs) + COHORT_WORK) * (1 + len(routes.nodes[name].next) / EXITS_PER_VISIT)
            if step > MAX_STEPS:
                raise ForecastError(f'Runs are still looping through "{name}" after {MAX_STEPS:,} steps. Add a cap.')
            if allowance < 0:
                raise ForecastError(
                    f'This is too much work: runs are still at "{name}" in step {step:,}. '
                    "Ask for fewer runs, or cap the loop."
                )
            for target, leaving in visit(name, runs):
                if target == END or step == routes.max_steps:
                    yield name, step, leaving
                else:
                    arriving[target].append(leaving)
        if not arriving:
            return
        waiting = arriving


def draw_exits(route: Route, size: int, random: np.random.Generator) -> Array:
    """Positions in `route.exits`. Each exit gets its exact share, give or take one run, which removes most noise."""
    if len(route.next) == 1:
        return np.zeros(size, np.int16)
    offset = random.random()
    cuts = [min(size, int(share * size + offset)) for share in accumulate(route.next.values())]
    counts = [last - first for first, last in pairwise([0, *cuts[:-1], size])]
    exits = np.repeat(np.arange(len(counts)), counts)
    random.shuffle(exits)
    return exits


def leave(route: Route, runs: Array, exits: Array, visits: Array | None) -> Cohorts:
    """Splits a cohort by exit. A run that has used up the node's cap takes `then`, whatever it drew."""
    if route.max_visits and visits is not None:
        exits[visits >= route.max_visits] = len(route.next)
    lowest, highest = int(exits.min()), int(exits.max())
    targets = route.exits
    if lowest == highest:
        yield targets[lowest], runs
        return
    for position in range(lowest, highest + 1):
        if len(leaving := runs[exits == position]):
            yield targets[position], leaving
