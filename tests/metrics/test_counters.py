from hypothesis import given
from hypothesis import strategies as st

from operations.metrics.counters import MAX_SERIES, MAX_WAIT_S, Memory
from traces.rollups.writing import OTHER


def scrape(memory, now_s=0, **totals):
    values = memory.advance({"m": {(name,): [total] for name, total in totals.items()}}, now_s)["m"]
    return {name: value for (name,), [value] in values.items()}


scrapes = st.lists(st.dictionaries(st.sampled_from("abc"), st.integers(0, 50)), max_size=20)


@given(scrapes)
def test_a_counter_never_falls_and_is_never_below_its_total(history):
    memory, last = Memory(), {}
    for number, totals in enumerate(history):
        values = scrape(memory, number * 1000, **totals)
        assert all(values[name] >= value for name, value in [*last.items(), *totals.items()])
        last = values


@given(scrapes)
def test_totals_that_only_rise_are_reported_exactly(additions):
    memory, totals = Memory(), {}
    for number, added in enumerate(additions):
        totals |= {name: totals.get(name, 0) + count for name, count in added.items()}
        assert scrape(memory, number * 1000, **totals) == totals


def test_counting_goes_on_at_once_after_an_erasure():
    memory = Memory()
    assert [scrape(memory, a=total)["a"] for total in (100, 40, 41)] == [100, 100, 101]


def test_runs_that_pass_through_a_provisional_name_do_not_count_twice():
    memory = Memory()
    for done in range(50):
        scrape(memory, service=1, agent=done)
        values = scrape(memory, agent=done + 1)
    assert values == {"service": 1, "agent": 50}


def test_a_fall_that_growth_elsewhere_hid_stalls_a_counter_only_for_a_while():
    memory = Memory()
    scrape(memory, a=100, b=0)
    scrape(memory, a=0, b=500)
    scrape(memory, MAX_WAIT_S, a=0, b=500)
    assert scrape(memory, MAX_WAIT_S, a=1, b=500)["a"] == 101


def test_labels_are_bounded_and_nothing_is_lost():
    memory = Memory()
    totals = {f"n{number}": number + 1 for number in range(MAX_SERIES + 50)}
    first = scrape(memory, **totals)
    second = scrape(memory, **totals, newcomer=10_000)
    assert first.keys() == second.keys() and len(first) == MAX_SERIES + 1
    assert first[OTHER] == sum(range(1, 51)) and sum(second.values()) == sum(totals.values()) + 10_000
