"""An agent's real runs as flat tables, and the routes and caps that they show.

A run is a sequence of stages. A stage is what ran in one step: one node, or parallel ones named "a + b".
"""

from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from insights.forecast.routes import Route, Routes
from traces.records import Usage
from traces.shape import END

CAP_EVIDENCE = 3  # runs that must have stopped at the same visit
CAP_DOUBT = 0.001  # the chance, at most, that they all did so by luck


class Call(NamedTuple):
    node: str
    model: str | None
    usage: Usage | None
    cost_usd: float | None


class Step(NamedTuple):
    stage: str
    outermost: str  # the top graph's stage that it is part of
    nodes: list[str]  # an entry for each execution
    calls: list[Call]


class History:
    """Steps are numbered through all runs in order, so the step after `i` is `i + 1` unless `i` ends its run."""

    def __init__(self, runs: Iterable[list[Step]]) -> None:
        stages: dict[str, int] = {}
        nodes: dict[str, int] = {}
        callers: dict[tuple[str, str | None], int] = {}
        self.outermost: dict[str, str] = {}
        steps: list[tuple[int, int, int]] = []
        executions, calls, firsts = [], [], []
        for run in runs:
            firsts.append(len(steps))
            seen: Counter[int] = Counter()
            for step in run:
                stage = stages.setdefault(step.stage, len(stages))
                self.outermost[step.stage] = step.outermost
                seen[stage] += 1
                executions += [(len(steps), nodes.setdefault(node, len(nodes))) for node in step.nodes]
                for call in step.calls:
                    use = call.usage or Usage()
                    caller = callers.setdefault((call.node, call.model), len(callers))
                    tokens = (use.input, use.output, use.cache_read, use.cache_write, use.cache_write_1h, use.reasoning)
                    calls.append((len(steps), caller, call.usage is not None, call.cost_usd, *tokens))
                steps.append((stage, seen[stage], len(step.nodes)))

        self.stages, self.nodes, self.callers = list(stages), list(nodes), list(callers)
        self.first_step = np.array(firsts)
        self.last_step = np.append(self.first_step[1:], len(steps)) - 1
        self.stage, self.visit, self.width = np.array(steps).T
        self.next_stage = np.roll(self.stage, -1)
        self.next_stage[self.last_step] = -1
        self.execution_step, self.execution_node = np.array(executions).T
        table = np.array(calls, float).reshape(-1, 10).T
        self.call_step, self.call_caller = table[:2].astype(int)
        self.call_has_usage, self.call_cost, self.call_tokens = table[2] > 0, table[3], table[4:]
        self.routes = self._learn_routes()

    def _learn_routes(self) -> Routes:
        names = [*self.stages, END]
        exits: dict[int, dict[int, Counter[str]]] = defaultdict(lambda: defaultdict(Counter))
        for stage, visit, target in zip(*(a.tolist() for a in (self.stage, self.visit, self.next_stage)), strict=True):
            exits[stage][visit][names[target]] += 1
        starts = Counter(names[stage] for stage in self.stage[self.first_step])
        return Routes(_shares(starts), {names[stage]: _learn_route(visits) for stage, visits in exits.items()})


def _learn_route(exits_by_visit: dict[int, Counter[str]]) -> Route:
    """A cap shows as a last visit at which every run took one exit, far more often than earlier visits explain."""
    last = max(exits_by_visit)
    final = exits_by_visit[last]
    earlier: Counter[str] = sum((exits for visit, exits in exits_by_visit.items() if visit < last), Counter())
    then, runs = final.most_common(1)[0]
    unanimous = len(final) == 1 and runs >= CAP_EVIDENCE
    if earlier and unanimous and (earlier[then] / earlier.total()) ** runs < CAP_DOUBT:
        return Route(_shares(earlier), last, then)
    return Route(_shares(earlier + final))


def _shares(counts: Counter[str]) -> dict[str, float]:
    return {name: count / counts.total() for name, count in counts.most_common()}
