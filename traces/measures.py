"""The numbers that rollups hold. Sums and histogram bins share one sparse mapping, so all add and subtract alike."""

import math
from array import array
from collections.abc import Collection, Sequence
from enum import IntEnum
from itertools import chain
from typing import Any

lazy import numpy as np
lazy from numpy.typing import NDArray

Counts = dict[int, int]

SUMS = (
    "count",  # runs, visits of a node, calls of a tool, or times that an edge was taken
    "errors",
    "spans",
    "steps",
    "tool_errors",
    "model_calls",
    "input_tokens",
    "cache_read_tokens",
    "cache_write_tokens",
    "output_tokens",
    "reasoning_tokens",
    "cost",
    "saved",
    "unpriced_calls",  # those without usage included
    "calls_without_usage",
)
(COUNT, ERRORS, SPANS, STEPS, TOOL_ERRORS, CALLS, INPUT, CACHE_READ, CACHE_WRITE, OUTPUT) = range(10)
(REASONING, COST, SAVED, UNPRICED, WITHOUT_USAGE) = range(10, len(SUMS))

# Each bin is 3% wider than the last, so its middle is within 1.5% of every value in it.
_GROWTH = 1.03
_PER_LOG = 1 / math.log(_GROWTH)
BINS = 2000  # enough for values up to 10^25


class Histogram(IntEnum):
    """Where each histogram's bins begin."""

    DURATION = BINS  # microseconds
    FIRST_TOKEN = 2 * BINS
    STEPS = 3 * BINS
    TOKENS = 4 * BINS
    COST = 5 * BINS


def bin_of(histogram: int, value: int) -> int:
    return histogram + (min(int(math.log(value) * _PER_LOG) + 1, BINS - 1) if value > 0 else 0)


def value_of(number: int) -> float:
    """The middle of a bin, or the only whole number in it."""
    if number == 0:
        return 0
    low = _GROWTH ** (number - 1)
    return math.ceil(low) if low * (_GROWTH - 1) < 1 else low * 2 * _GROWTH / (1 + _GROWTH)


def add(total: Counts, counts: Counts, sign: int = 1) -> None:
    if sign == 1 and not total:
        return total.update(counts)
    for slot, value in counts.items():
        total[slot] = total.get(slot, 0) + sign * value


def pack_bins(bins: Counts) -> bytes:
    """Pairs of 32-bit bin and count, so that joining the bytes of two histograms merges them."""
    return array("i", chain.from_iterable(bins.items())).tobytes()


def unpack_bins(packed: bytes) -> Counts:
    pairs = array("i", packed)
    return dict(zip(pairs[::2], pairs[1::2], strict=True))


class Sums:
    """What a query of the rollups gives for one group."""

    count: int
    errors: int
    spans: int
    steps: int
    tool_errors: int
    model_calls: int
    input_tokens: int
    cache_read_tokens: int
    cache_write_tokens: int
    output_tokens: int
    reasoning_tokens: int
    cost: int
    saved: int
    unpriced_calls: int
    calls_without_usage: int

    def __init__(self, sums: Sequence[int] = (0,) * len(SUMS), packed_bins: bytes = b"") -> None:
        vars(self).update(zip(SUMS, sums, strict=True))
        self.sums = sums
        self.packed_bins = packed_bins  # a bin may stand here many times

    @classmethod
    def of(cls, counts: Counts) -> Sums:
        bins = {slot: count for slot, count in counts.items() if slot >= BINS}
        return cls([counts.get(slot, 0) for slot in range(len(SUMS))], pack_bins(bins))

    @classmethod
    def together(cls, parts: Collection[Sums]) -> Sums:
        if not parts:
            return cls()
        sums = [sum(column) for column in zip(*(part.sums for part in parts), strict=True)]
        return cls(sums, b"".join(part.packed_bins for part in parts))

    def __add__(self, other: Sums) -> Sums:
        return Sums.together([self, other])

    def bins(self, histogram: Histogram) -> list[tuple[float, int]]:
        """Values and how often each occurred, ascending."""
        counts = self._counts(histogram)
        return [(value_of(number), int(counts[number])) for number in (counts > 0).nonzero()[0].tolist()]

    def percentiles(self, histogram: Histogram, *percents: float) -> list[float | None]:
        """By nearest rank."""
        if self.packed_bins:
            seen = self._counts(histogram).cumsum()
            if seen.size and seen[-1] > 0:
                return [value_of(n) for n in seen.searchsorted([max(p * seen[-1] / 100, 1) for p in percents]).tolist()]
        return [None] * len(percents)

    def _counts(self, histogram: Histogram) -> NDArray[Any]:
        pairs = np.frombuffer(self.packed_bins, dtype=np.int32)
        return np.bincount(pairs[::2], weights=pairs[1::2])[histogram : histogram + BINS]
