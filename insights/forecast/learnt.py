"""Simulates an agent from its real runs.

A simulated run follows a real one step by step, which keeps all that a Markov chain forgets: caps, growing prompts,
and long questions that get long answers. Where a what-if sends it another way, it carries on in another real run that
was at that node for the same time of visiting. Beyond the last visit ever seen, the prompt grows on at its usual rate.
"""

from collections import Counter, defaultdict

import numpy as np

from insights.forecast.history import History
from insights.forecast.question import WhatIf
from insights.forecast.routes import Routes, change_routes, require_ending, require_node
from insights.forecast.tariffs import Scenario, Use
from insights.forecast.walk import Array, Cohorts, Sample, batches, draw_exits, leave, walk

STEPS, INPUT, OUTPUT, COSTS = 0, 1, 2, 3  # columns of the table of what each real step used
REPLAY_WORK = 4  # a step of a replay against one of a described graph, plus one for each scenario


class LearntAgent:
    def __init__(self, history: History) -> None:
        self.history = history
        self.routes = history.routes
        self.learnt_from = len(history.first_step)
        self.unpriced_calls = int(np.isnan(history.call_cost).sum())
        uses = Counter(dict(zip(history.callers, np.bincount(history.call_caller).tolist(), strict=True)))
        self.node_models = dict(caller for caller, _ in reversed(uses.most_common()))
        self.models = list(dict.fromkeys(model for _, model in history.callers))

    def simulate(self, runs: int, seed: int, what_if: WhatIf, scenarios: list[Scenario]) -> Sample:
        history = self.history
        for name in what_if.node_models:
            require_node(name, [*history.nodes, *self.node_models], "A what-if model")
        table, per_token = self._tabulate(what_if, scenarios)
        random = np.random.default_rng(seed)
        sample = Sample.empty(runs, len(scenarios))
        # Each real run is followed equally often, so the simulation adds no noise of its own.
        followed = np.resize(random.permutation(self.learnt_from), runs)
        if what_if.changes_routes:
            routes = change_routes(self.routes, what_if)
            require_ending(routes)
            replay = _Replay(history, routes, {edge.source for edge in what_if.edges}, table, per_token, random)
            for place, _, allowance in batches(runs):
                totals = replay.run(followed[place], allowance / (REPLAY_WORK + len(scenarios)))
                _store(sample, place, totals)
            step_uses, last_stages = replay.step_uses, replay.last_stages
        else:
            totals = np.add.reduceat(table, history.first_step)
            for place, _, _ in batches(runs):
                _store(sample, place, totals[followed[place]])
            run_uses = np.bincount(followed, minlength=self.learnt_from)
            step_uses = np.repeat(run_uses, history.last_step - history.first_step + 1)
            last_stages = _tally(history.stages, history.stage[history.last_step], run_uses)
        for stage, ended in last_stages.items():
            sample.endings[history.outermost[stage]] += ended
        sample.visits = _tally(history.nodes, history.execution_node, step_uses[history.execution_step])
        return sample

    def _tabulate(self, what_if: WhatIf, scenarios: list[Scenario]) -> tuple[Array, Array]:
        """For each real step: what it used and cost, and what one more input token would add to that."""
        history = self.history
        tokens = history.call_tokens
        if what_if.cache_hit_rate is not None:
            reads = tokens[0] * what_if.cache_hit_rate
            writes = np.minimum(tokens[3], tokens[0] - reads)
            tokens = np.array([tokens[0], tokens[1], reads, writes, np.minimum(tokens[4], writes), tokens[5]])
        costs, input_costs = np.zeros((2, len(scenarios), tokens.shape[1]))
        for number, (node, model) in enumerate(history.callers):
            calls = np.flatnonzero(history.call_caller == number)
            use = Use(*tokens[:, calls])
            recorded = np.nan_to_num(history.call_cost[calls])
            for column, scenario in enumerate(scenarios):
                if tariff := scenario.tariff(node, model):
                    costs[column, calls] = np.where(history.call_has_usage[calls], tariff.cost(use), recorded)
                    input_costs[column, calls] = tariff.cost(use._replace(output=0, reasoning=0, calls=0))
                else:  # the client reported a cost for a model that has no price here
                    costs[column, calls] = recorded
                    input_costs[column, calls] = recorded * use.input / np.maximum(use.input + use.output, 1)

        def by_step(*rows: Array) -> Array:
            return np.array([np.bincount(history.call_step, row, len(history.stage)) for row in rows], float).T

        table = np.column_stack([history.width, by_step(tokens[0], tokens[1], *costs)])
        nothing = np.zeros(tokens.shape[1])
        return table, by_step(nothing, tokens[0], nothing, *input_costs) / np.maximum(table[:, [INPUT]], 1)


def _store(sample: Sample, place: slice, totals: Array) -> None:
    sample.steps[place], sample.input_tokens[place], sample.output_tokens[place] = totals.T[:COSTS].round()
    sample.costs[:, place] = totals.T[COSTS:]


def _tally(names: list[str], positions: Array, weights: Array) -> Counter[str]:
    sums = np.bincount(positions, weights, len(names)).astype(int).tolist()
    return +Counter(dict(zip(names, sums, strict=True)))


class _Replay:
    def __init__(
        self,
        history: History,
        routes: Routes,
        redrawn: set[str],
        table: Array,
        per_token: Array,
        random: np.random.Generator,
    ) -> None:
        self.history, self.routes, self.table, self.per_token, self.random = history, routes, table, per_token, random
        self.numbers = {name: number for number, name in enumerate(history.stages)}
        self.step_uses = np.zeros(len(history.stage), np.int64)
        self.last_stages: Counter[str] = Counter()
        self.pools: dict[str, Array] = {}  # a stage's real steps, by visit
        self.growth: dict[str, float] = {}  # input tokens that each visit adds
        self.exit = np.full(len(history.stage), -1, np.int16)  # where the real run went; -1 to draw afresh
        for name, number in self.numbers.items():
            steps = np.flatnonzero(history.stage == number)
            visits = history.visit[steps]
            self.pools[name] = steps[np.argsort(visits, kind="stable")]
            gains = np.diff(table[steps, INPUT])[visits[1:] > 1]
            self.growth[name] = max(0, float(gains.mean())) if len(gains) else 0
            if name not in redrawn:
                chosen = steps[visits != history.routes.nodes[name].max_visits]  # the rest were forced by the cap
                for position, target in enumerate(routes.nodes[name].next):
                    self.exit[chosen[history.next_stage[chosen] == self.numbers.get(target, -1)]] = position

    def run(self, followed: Array, allowance: float) -> Array:
        history, size = self.history, len(followed)
        self.cursor = history.first_step[followed]  # the real step that each run would take next; -1 for none
        self.visits: dict[str, Array] = defaultdict(lambda: np.zeros(size, np.int16))
        self.totals = np.zeros((size, self.table.shape[1]))
        first = history.stage[self.cursor]
        cohorts = ((history.stages[stage], np.flatnonzero(first == stage)) for stage in np.unique(first))
        for name, _, ended in walk(self.routes, cohorts, self._visit, allowance):
            self.last_stages[name] += len(ended)
        return self.totals

    def _visit(self, name: str, runs: Array) -> Cohorts:
        history, route = self.history, self.routes.nodes[name]
        self.visits[name][runs] = visits = self.visits[name][runs] + 1
        steps = self.cursor[runs]
        strayed = (steps < 0) | (history.stage[steps] != self.numbers[name])
        steps[strayed] = self._rejoin(name, visits[strayed])
        self.cursor[runs] = np.where(history.next_stage[steps] < 0, -1, steps + 1)
        np.add.at(self.step_uses, steps, 1)

        used = self.table[steps]
        if (lead := visits - history.visit[steps]).any():
            used += self.per_token[steps] * np.maximum(lead * self.growth[name], -used[:, INPUT])[:, None]
        self.totals[runs] += used

        exits = self.exit[steps]
        free = exits < 0
        exits[free] = draw_exits(route, int(free.sum()), self.random)
        return leave(route, runs, exits, visits)

    def _rejoin(self, name: str, visits: Array) -> Array:
        """A real step at the same visit to this stage or, if no run got that far, at any repeat visit."""
        pool = self.pools[name]
        if not len(visits):
            return pool[:0]
        seen = self.history.visit[pool]
        first, beyond = np.searchsorted(seen, visits), np.searchsorted(seen, visits, side="right")
        repeats = np.searchsorted(seen, min(2, seen[-1]))
        return pool[self.random.integers(np.where(first == beyond, repeats, first), beyond)]
