"""A month of history: real runs of the agents, on a clock that jumps ahead instead of waiting."""

import random
import threading
import time
from collections.abc import Callable
from datetime import datetime, timedelta
from functools import partial

import wakeline
from examples.agents import orders, stock
from examples.conditions import Conditions
from examples.demo.visits import FAILURE_RATE, Visits

DAYS = 30
VISITS_PER_DAY = 48
BY_WEEKDAY = (1.2, 1.1, 1.05, 1, 0.9, 0.5, 0.55)
BY_HOUR = (2, 1, 1, 1, 1, 2, 3, 6, 10, 14, 16, 15, 12, 13, 15, 14, 12, 10, 10, 11, 10, 7, 5, 3)
LARGE_REFUND = "Order {order} never reached {city}. I'd like the $240 back."
LONGEST_VISIT = timedelta(minutes=10)  # none starts later than this before now, so that none ends in the future


class Clock:
    def __init__(self) -> None:
        self.now = 0.0
        self._driver = threading.current_thread()

    def __call__(self) -> float:
        self.now += 0.0004  # the framework's own time between two events
        return self.now

    def wait(self, seconds: float) -> None:
        until = self.now + seconds
        if threading.current_thread() is not self._driver:
            # Parallel branches must all have started before the first one moves the clock, and then end in order.
            time.sleep(seconds / 400)
        self.now = max(self.now, until)


def marker(days_ago: int) -> str:
    """The thread that each day's history ends with, which shows that the day is already there."""
    return f"chat-day-{DAYS - days_ago:02}"


def fill(has_thread: Callable[[str], bool], days: int = DAYS) -> None:
    """Oldest first, so that each run is judged against the ones before it. An interrupted fill carries on."""
    if has_thread(marker(0)):
        return
    clock = Clock()
    conditions = Conditions(paced=True, rng=random.Random(7), wait=clock.wait)
    visits = Visits(conditions)
    now = datetime.now().astimezone()
    for days_ago in range(days, -1, -1):
        if has_thread(marker(days_ago)):
            continue
        with wakeline.context(clock=clock):
            for at, failure_rate, visit in _day(visits, now, days_ago):
                clock.now, conditions.failure_rate = at.timestamp(), failure_rate
                visit()
        wakeline.flush(60)


def _day(visits: Visits, now: datetime, days_ago: int) -> list[tuple[datetime, float, Callable[[], None]]]:
    """The day's visits: when, how likely its model calls are to fail, and what happens."""
    rng, latest = visits.rng, now - LONGEST_VISIT
    midnight = (now - timedelta(days=days_ago)).replace(hour=0, minute=0, second=0)

    def sometime() -> datetime:
        return midnight + timedelta(hours=rng.choices(range(24), BY_HOUR)[0] + rng.random())

    growth = 1.2 - 0.4 * days_ago / DAYS
    count = round(VISITS_PER_DAY * BY_WEEKDAY[midnight.weekday()] * growth * rng.uniform(0.9, 1.1))
    day: list[tuple[datetime, float, Callable[[], None]]] = [
        *((sometime(), FAILURE_RATE, visits.ordinary) for _ in range(count)),
        *((midnight + timedelta(hours=hour, seconds=5), 0, visits.import_stock) for hour in (2, 14)),
        (sometime(), 1, visits.track_order),  # so that no day is without an error
    ]
    if days_ago in (4, 11, 19):
        day.append((sometime(), 0, partial(visits.import_stock, stock.RUNAWAY_REQUEST)))
    if days_ago == 9:  # a provider's bad half hour
        day += [(midnight + timedelta(hours=15, minutes=2 * step), 0.5, visits.ordinary) for step in range(15)]
    if days_ago == 1:
        day.append(
            (midnight + timedelta(hours=21, minutes=12), 0, partial(visits.track_order, orders.SWOLLEN_QUESTION))
        )
    if days_ago <= 2:
        request = LARGE_REFUND.format(order=rng.randrange(10_000, 99_999), city="Porto")
        day.append((min(sometime(), latest), 0, partial(visits.refund, request, answered=False)))
    day = sorted((visit for visit in day if visit[0] <= latest), key=lambda visit: visit[0])
    return [*day, (min(sometime(), latest), 0, partial(visits.chat, marker(days_ago)))]
