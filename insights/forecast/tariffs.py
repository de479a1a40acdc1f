"""Prices in a form that NumPy can apply to many calls at once."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from insights.forecast.walk import Array


class Use(NamedTuple):
    """Tokens of many calls, counted as in `traces.records.Usage`."""

    input: Array
    output: Array | float
    cache_read: Array | float = 0
    cache_write: Array | float = 0
    cache_write_1h: Array | float = 0
    reasoning: Array | float = 0
    calls: Array | float = 1


class Tier(NamedTuple):
    """USD per token, for calls with at least `floor` input tokens."""

    floor: int
    input: float
    output: float
    cache_read: float
    cache_write: float
    cache_write_1h: float
    reasoning: float
    per_call: float

    def cost(self, use: Use) -> Array:
        return (
            use.input * self.input
            + use.output * self.output
            + use.cache_read * (self.cache_read - self.input)
            + use.cache_write * (self.cache_write - self.input)
            + use.cache_write_1h * (self.cache_write_1h - self.cache_write)
            + use.reasoning * (self.reasoning - self.output)
            + use.calls * self.per_call
        )


@dataclass(frozen=True, eq=False)
class Tariff:
    tiers: list[Tier]  # by rising floor, the first at 0

    def tier(self, input_tokens: int) -> Tier:
        return next(tier for tier in reversed(self.tiers) if tier.floor <= input_tokens)

    def cost(self, use: Use) -> Array:
        costs = self.tiers[0].cost(use)
        for tier in self.tiers[1:]:
            costs = np.where(use.input >= tier.floor, tier.cost(use), costs)
        return costs


@dataclass(frozen=True)
class Scenario:
    """One column of the comparison: which model each call goes to."""

    tariffs: Mapping[str, Tariff | None]
    model: str | None = None  # replaces every call's own model
    node_models: Mapping[str, str] = field(default_factory=dict)  # and these replace that

    def replacement(self, node: str) -> str | None:
        """A model set for a subgraph holds for the nodes inside it."""
        while node:
            if node in self.node_models:
                return self.node_models[node]
            node = node.rpartition("/")[0]
        return self.model

    def tariff(self, node: str, own_model: str | None) -> Tariff | None:
        return self.tariffs.get(self.replacement(node) or own_model or "")
