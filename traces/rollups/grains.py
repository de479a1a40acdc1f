"""Which lengths of time the rollups keep, and how a range is pieced together from them. Times are epoch seconds."""

from collections.abc import Iterator

from traces.tally import USER

MINUTE, QUARTER_HOUR, HOUR, DAY, WEEK = 60, 900, 3600, 86_400, 604_800
ALL_TIME = 0

# Minutes serve the charts of the last hours. They are written for longer than they are read, and kept for longer than
# they are written, so clocks that disagree never meet a half-kept minute.
MINUTES_READ, MINUTES_WRITTEN, MINUTES_KEPT = DAY, DAY + 6 * HOUR, DAY + 12 * HOUR


def grains_of(dimension: int) -> tuple[int, ...]:
    """Coarsest first. Every time zone's day begins on a quarter hour.

    Users are many and each is seldom active, so only grains that lie far apart spare any rows.
    """
    if dimension == USER:
        return 4 * WEEK, WEEK, DAY, QUARTER_HOUR
    return DAY, 4 * HOUR, HOUR, QUARTER_HOUR, MINUTE


def cover(low: float, high: float, grains: tuple[int, ...], now: float) -> Iterator[tuple[int | None, float, float]]:
    """Pieces of a range as (grain, from, to), in the coarsest grains that fit. What none covers has no grain."""
    if low >= high:
        return
    if not grains or (grains[0] == MINUTE and low < now - MINUTES_READ):
        yield None, low, high
        return
    grain, finer = grains[0], grains[1:]
    first, last = -(-low // grain) * grain, high // grain * grain
    if first >= last:
        yield from cover(low, high, finer, now)
        return
    yield from cover(low, first, finer, now)
    yield grain, first, last
    yield from cover(last, high, finer, now)
