import random
from collections import Counter
from datetime import timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.spans import T0, Run, get, send
from traces.rollups.grains import ALL_TIME, DAY, QUARTER_HOUR, grains_of
from traces.rollups.signed import fewest_rows
from traces.tally import USER

QUARTERS = st.integers(1, 200 * DAY // QUARTER_HOUR).map(lambda quarters: quarters * QUARTER_HOUR)


@given(QUARTERS, QUARTERS, st.lists(st.integers(0, 400 * DAY), min_size=1))
def test_pieces_count_each_moment_of_a_range_once_and_no_other(low, length, times):
    pieces = fewest_rows(low, low + length, grains_of(USER), min(times), max(times))
    assert all(grain == ALL_TIME or begin % grain == end % grain == 0 for _, grain, begin, end in pieces)
    for time in times:
        counted = sum(sign for sign, grain, begin, end in pieces if grain == ALL_TIME or begin <= time < end)
        assert counted == (low <= time < low + length)


@pytest.mark.parametrize("sort", ["-traces", "traces", "-cost_usd", "-errors"])
def test_any_range_ranks_just_the_users_who_were_active_in_it(project, sort):
    rng = random.Random(sort)
    # On the hour, so that a run and its call lie on one side of every bound.
    hours = [(rng.randrange(2400), f"u{int(40 * rng.random() ** 2)}") for _ in range(120)]
    runs = [Run(start=T0 + timedelta(hours=hour), user_id=user) for hour, user in hours]
    for run in runs:
        run.call()
    send(project, *runs)
    for low, high in [(1, 3000), (-5, 2300), *(sorted(rng.sample(range(2400), 2)) for _ in range(10))]:
        start, end = ((T0 + timedelta(hours=hour, minutes=-7)).isoformat() for hour in (low, high))
        listed = get(project, "users", sort=sort, **{"from": start, "to": end})["results"]
        assert {user["id"]: user["traces"] for user in listed} == Counter(u for h, u in hours if low <= h < high)
        amounts = [float(user[sort.removeprefix("-")]) for user in listed]
        assert amounts == sorted(amounts, reverse=sort.startswith("-"))
