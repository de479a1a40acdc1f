"""Covers a range by adding and taking away: six days are a week less a day. Times are epoch seconds.

A stretch holds a row for every user who was active in it, so ranking users costs what its stretches do.
"""

from traces.rollups.grains import ALL_TIME

Signed = tuple[int, int, int, int]  # 1 or -1, grain, from, to


def fewest_rows(low: int, high: int, grains: tuple[int, ...], first: float, last: float) -> list[Signed]:
    """The bounds lie on the finest grain, and all data from `first` to `last`."""

    def rows(pieces: list[Signed]) -> float:
        """A guess between two extremes: every user is always active, or each only once."""
        total = 0.0
        for _, grain, begin, end in pieces:
            if grain == ALL_TIME:
                total += (last - first) ** 0.5
            else:
                total += max(min(end // grain, last // grain + 1) - max(begin // grain, first // grain), 0) * grain**0.5
        return total

    def best(begin: int, end: int, grains: tuple[int, ...]) -> list[Signed]:
        if begin >= end:
            return _negated(best(end, begin, grains)) if begin > end else []
        grain, finer = grains[0], grains[1:]
        if not finer:
            return [(1, grain, begin, end)]
        starts = {near: best(begin, near, finer) for near in _around(begin, grain)}
        stops = {near: best(near, end, finer) for near in _around(end, grain)}
        ways = ([(1, grain, a, b), *starts[a], *stops[b]] for a in starts for b in stops if a < b)
        return min([best(begin, end, finer), *ways], key=rows)

    before, after = min(low, *_around(int(first), grains[0])), max(high, *_around(int(last) + 1, grains[0]))
    outside = best(before, low, grains) + best(high, after, grains)
    return min(best(low, high, grains), [(1, ALL_TIME, 0, 1), *_negated(outside)], key=rows)


def _around(time: int, grain: int) -> set[int]:
    return {time // grain * grain, -(-time // grain) * grain}


def _negated(pieces: list[Signed]) -> list[Signed]:
    return [(-sign, grain, begin, end) for sign, grain, begin, end in pieces]
