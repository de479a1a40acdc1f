"""Simulates a graph that the user described."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from insights.forecast.question import MAX_TOKENS, DescribedNode, Description, Tokens, WhatIf
from insights.forecast.routes import Routes, change_routes, described_routes, require_ending, require_node
from insights.forecast.tariffs import Scenario, Tariff, Use
from insights.forecast.text import ForecastError
from insights.forecast.walk import Array, Cohorts, Sample, batches, draw_exits, leave, walk

MAX_LEDGERS = 64  # distinct (model, price tier) pairs in one graph; each holds three numbers for a batch of runs


class DescribedAgent:
    learnt_from = None
    unpriced_calls = 0

    def __init__(self, description: Description) -> None:
        self.description = description
        self.routes = described_routes(description)
        self.calls = {name: node for name, node in description.nodes.items() if node and _is_call(name, node)}
        _check_range(description.start_tokens, '"start_tokens"')
        self.node_models = {name: node.model or description.model for name, node in self.calls.items()}
        self.models = list(dict.fromkeys(self.node_models.values()))

    def simulate(self, runs: int, seed: int, what_if: WhatIf, scenarios: list[Scenario]) -> Sample:
        routes = change_routes(self.routes, what_if)
        require_ending(routes)
        for name in what_if.node_models:
            require_node(name, self.calls, "A what-if model, which needs a node that calls one,")
        hit_rate = self.description.cache_hit_rate if what_if.cache_hit_rate is None else what_if.cache_hit_rate
        tariffs = {
            name: tuple(scenario.tariff(name, model) for scenario in scenarios)
            for name, model in self.node_models.items()
        }
        random = np.random.default_rng(seed)
        sample = Sample.empty(runs, len(scenarios))
        for place, size, allowance in batches(runs):
            batch = _Batch(self, routes, tariffs, size, random, sample)
            cohorts = iter([(self.description.start, np.arange(size))])
            for name, step, ended in walk(routes, cohorts, batch.visit, allowance):
                sample.endings[name] += len(ended)
                sample.steps[place][ended] = step
            batch.settle(place, hit_rate)
        return sample


Tariffs = tuple[Tariff | None, ...]  # one for each scenario


class _Batch:
    """Tokens are summed in ledgers, one per tariff and price tier, so a further model costs nothing per step."""

    def __init__(
        self,
        agent: DescribedAgent,
        routes: Routes,
        tariffs: dict[str, Tariffs],
        size: int,
        random: np.random.Generator,
        sample: Sample,
    ) -> None:
        self.calls, self.routes, self.tariffs, self.random, self.sample = agent.calls, routes, tariffs, random, sample
        self.history = self._draw(agent.description.start_tokens, size)
        self.visits: dict[str, Array] = defaultdict(lambda: np.zeros(size, np.int16))
        self.ledgers: dict[tuple[Tariffs, int], Array] = defaultdict(lambda: np.zeros((3, size), np.int64))
        tiers = {name: [tier for tariff in tariffs[name] if tariff for tier in tariff.tiers] for name in tariffs}
        self.floors = {name: sorted({0} | {tier.floor for tier in tiers[name]}) for name in tiers}
        self.charged_per_call = {name for name in tiers if any(tier.per_call for tier in tiers[name])}

    def visit(self, name: str, runs: Array) -> Cohorts:
        self.sample.visits[name] += len(runs)
        if name in self.calls:
            self._call_model(name, runs)
        route = self.routes.nodes[name]
        visits = None
        if route.max_visits:
            self.visits[name][runs] = visits = self.visits[name][runs] + 1
        return leave(route, runs, draw_exits(route, len(runs), self.random), visits)

    def _call_model(self, name: str, runs: Array) -> None:
        node = self.calls[name]
        history = self.history[runs]
        inputs = history if node.input_tokens is None else self._draw(node.input_tokens, len(runs))
        outputs = self._draw(node.output_tokens or 0, len(runs))
        self.history[runs] = history + outputs
        for floor, within in _by_tier(inputs, self.floors[name]):
            ledger = self.ledgers[self.tariffs[name], floor]
            np.add.at(ledger[0], runs[within], inputs[within])
            np.add.at(ledger[1], runs[within], outputs[within])
            if name in self.charged_per_call:
                ledger[2][runs[within]] += 1
        if len(self.ledgers) > MAX_LEDGERS:
            raise ForecastError(f"The nodes use more than {MAX_LEDGERS} different models and price tiers.")

    def _draw(self, tokens: Tokens, size: int) -> Array:
        if isinstance(tokens, int):
            return np.full(size, tokens)
        return self.random.integers(tokens[0], tokens[1], size, endpoint=True)

    def settle(self, place: slice, hit_rate: float) -> None:
        for (tariffs, floor), (inputs, outputs, calls) in self.ledgers.items():
            self.sample.input_tokens[place] += inputs
            self.sample.output_tokens[place] += outputs
            use = Use(inputs, outputs, inputs * hit_rate, calls=calls)
            for costs, tariff in zip(self.sample.costs, tariffs, strict=True):
                if tariff:
                    costs[place] += tariff.tier(floor).cost(use)


def _by_tier(inputs: Array, floors: list[int]) -> Iterator[tuple[int, Array | slice]]:
    if len(floors) == 1 or inputs.max() < floors[1]:
        yield 0, slice(None)
        return
    tiers = np.searchsorted(floors, inputs, side="right") - 1
    for tier in range(tiers.min(), tiers.max() + 1):
        yield floors[tier], tiers == tier


def _is_call(name: str, node: DescribedNode) -> bool:
    if node.output_tokens is None and (node.input_tokens is not None or node.model):
        raise ForecastError(f'Node "{name}" needs "output_tokens" to be a model call. It may be 0.')
    _check_range(node.input_tokens, f'"input_tokens" of "{name}"')
    _check_range(node.output_tokens, f'"output_tokens" of "{name}"')
    return node.output_tokens is not None


def _check_range(tokens: Tokens | None, subject: str) -> None:
    bounds = tokens if isinstance(tokens, list) else [tokens or 0] * 2
    if len(bounds) != 2 or not 0 <= bounds[0] <= bounds[1] <= MAX_TOKENS:
        raise ForecastError(f"{subject} must be a count from 0 to {MAX_TOKENS:,}, or a pair of them, the lower first.")
