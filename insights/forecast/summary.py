"""Turns simulated runs into the figures of a reply."""

import math
from decimal import Decimal

import numpy as np

from insights.bars import Bars
from insights.forecast.answer import CostSpread, MonthlyBill, Spread
from insights.forecast.walk import Array

BINS = 40
MONTHS = 4_000  # simulated; gives the chance of breaking a budget within about one point
FEW_RUNS = 30  # above this many runs a month, their sum is close to a gamma distribution


def usd(amount: float) -> Decimal:
    """Six significant digits, which is more than any forecast knows."""
    return Decimal(f"{Decimal(f'{amount + 0.0:.6g}'):f}")


def spread(values: Array) -> Spread:
    ordered = np.sort(values)
    lowest, highest = int(ordered[0]), int(ordered[-1])
    width = -(-(highest + 1 - lowest) // BINS)
    histogram = _histogram(ordered, np.arange(lowest, highest + width + 1, width))
    p50, p95, p99 = (int(value) for value in _percentiles(ordered))
    return Spread(float(ordered.mean()), p50, p95, p99, highest, histogram)


def cost_spread(costs: Array) -> CostSpread:
    ordered = np.sort(costs).astype(np.float64)
    edges = np.linspace(ordered[0], ordered[-1], BINS + 1 if ordered[-1] > ordered[0] else 2)
    p50, p95, p99 = (usd(value) for value in _percentiles(ordered))
    return CostSpread(usd(ordered.mean()), p50, p95, p99, usd(ordered[-1]), _histogram(ordered, edges))


def _percentiles(ordered: Array) -> list[float]:
    return [ordered[math.ceil(len(ordered) * percent / 100) - 1] for percent in (50, 95, 99)]


def _histogram(ordered: Array, edges: Array) -> Bars:
    below = np.searchsorted(ordered, edges[:-1])
    return Bars(edges.tolist(), np.diff(below, append=len(ordered)).tolist())


def monthly_bill(
    costs: Array, runs_per_month: int, evidence: int, budget: float | None, baseline: float | None, seed: int
) -> MonthlyBill:
    """`evidence` is how many runs the mean rests on. At high volume its error outweighs a month's luck."""
    random = np.random.default_rng(seed)
    mean = float(costs.mean(dtype=np.float64))
    offsets = costs.astype(np.float64) - mean
    squares = offsets * offsets
    deviation = math.sqrt(squares.mean())
    if runs_per_month <= FEW_RUNS or costs.min() == costs.max():
        few = min(runs_per_month, FEW_RUNS)
        months = random.choice(costs, (MONTHS, few)).mean(axis=1, dtype=np.float64) * runs_per_month
    else:
        skew = float((squares * offsets).mean()) / deviation**3 / math.sqrt(runs_per_month)
        shape = 4 / max(skew * skew, 1e-8)
        luck = (random.standard_gamma(shape, MONTHS) - shape) / math.copysign(math.sqrt(shape), skew)
        error = random.standard_normal(MONTHS) * runs_per_month / math.sqrt(evidence)
        months = np.maximum(0, mean * runs_per_month + deviation * (luck * math.sqrt(runs_per_month) + error))
    months.sort()
    return MonthlyBill(
        mean=usd(mean * runs_per_month),
        p5=usd(months[MONTHS // 20]),
        p95=usd(months[-MONTHS // 20]),
        over_budget=None if budget is None else float((months > budget * (1 + 1e-6)).mean()),  # costs are float32
        saving_usd=None if baseline is None else usd((baseline - mean) * runs_per_month),
    )
