import math
from decimal import Decimal

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from insights.forecast.tariffs import Tariff, Tier
from insights.forecast.text import ForecastError
from tests.forecast.example import EXAMPLE
from tests.forecast.support import ask, example

CHAIN = {
    "start": "a",
    "start_tokens": 1000,
    "model": "big",
    "nodes": {
        "a": {"output_tokens": 100, "next": "tool"},
        "tool": {"next": "b"},
        "b": {"output_tokens": 200, "next": "c"},
        "c": {"input_tokens": 50, "output_tokens": 10},
    },
}


def test_the_example_matches_its_closed_form():
    forecast = ask(EXAMPLE, models=["big", "small"])
    assert forecast.endings["answer"] == pytest.approx(0.95**56, abs=0.002)
    assert forecast.visits["plan"] == pytest.approx((1 - 0.95**56) / 0.05, abs=0.1)
    lengths = {2 * k: 0.05 * 0.95 ** (k - 1) for k in range(1, 57)} | {113: 0.95**56}
    inputs = sum(share * (250 * n + 550 * n * (n - 1) / 2) for n, share in lengths.items())
    assert forecast.input_tokens.mean == pytest.approx(inputs, rel=0.01)
    assert (forecast.steps.p50, forecast.steps.p95, forecast.steps.max) == (28, 113, 113)
    cost = (forecast.input_tokens.mean * 2 + forecast.output_tokens.mean * 8) / 1e6
    assert float(forecast.cost_usd["big"].mean) == pytest.approx(cost, rel=1e-5)
    assert float(forecast.cost_usd["small"].mean) == pytest.approx(cost / 10, rel=1e-5)
    for spread in (forecast.steps, forecast.input_tokens, forecast.cost_usd["big"]):
        assert sum(spread.histogram.counts) == 10_000
        assert len(spread.histogram.edges) == len(spread.histogram.counts) + 1


def test_a_seed_fixes_the_answer():
    assert ask(EXAMPLE, seed=5) == ask(EXAMPLE, seed=5)
    assert ask(EXAMPLE, seed=5).input_tokens != ask(EXAMPLE, seed=6).input_tokens


def test_input_is_the_start_plus_all_output_unless_given():
    forecast = ask(CHAIN, runs=70_000)  # more than one batch
    assert (forecast.steps.mean, forecast.input_tokens.mean, forecast.output_tokens.mean) == (4, 2150, 310)
    assert forecast.cost_usd["big"].p99 == Decimal("0.00678")


def test_each_call_is_priced_at_its_own_tier():
    tiered = Tariff([Tier(0, 1e-6, 0, 0, 0, 0, 0, per_call=0.01), Tier(1001, 2e-6, 1e-5, 0, 0, 0, 0, per_call=0)])
    forecast = ask(CHAIN, tariffs={"tiered": tiered}, models=["tiered"])
    assert forecast.cost_usd["tiered"].mean == Decimal("0.02525")  # only b, with 1,100 in, is above the first tier


def test_what_if_a_cache_or_a_cheaper_node():
    cached = ask(CHAIN, runs_per_month=1000, what_if={"cache_hit_rate": 0.5})
    assert cached.monthly["big"].saving_usd == Decimal("1.6125")
    swapped = ask(CHAIN, runs_per_month=1000, what_if={"node_models": {"b": "small"}})
    assert swapped.baseline.monthly_usd == Decimal("6.78")
    assert swapped.monthly["own models"].saving_usd == Decimal("3.42")


def test_what_if_an_edge_or_a_cap():
    likelier = ask(EXAMPLE, what_if={"edges": [{"source": "plan", "target": "give_up", "probability": 0.5}]})
    assert likelier.visits["plan"] == pytest.approx(2, abs=0.02)
    capped = ask(EXAMPLE, models=["big"], what_if={"caps": [{"node": "search", "max_visits": 3}]})
    assert capped.endings["answer"] == pytest.approx(0.95**3, abs=0.002)
    assert capped.baseline.steps > 30 > capped.steps.max == 7
    assert ask(EXAMPLE, what_if={"max_steps": 9}).steps.max == 9


@pytest.mark.parametrize("runs_per_month", [5, 200])
def test_the_chance_of_breaking_a_budget_is_binomial_for_a_coin(runs_per_month):
    dear = {"input_tokens": 500_000, "output_tokens": 0}  # one dollar
    graph = {"start": "a", "model": "big", "nodes": {"a": {"next": {"dear": 0.1, "__end__": 0.9}}, "dear": dear}}
    allowed = runs_per_month // 8
    forecast = ask(graph, runs_per_month=runs_per_month, budget_usd=allowed + 0.5)
    within = sum(math.comb(runs_per_month, k) * 0.1**k * 0.9 ** (runs_per_month - k) for k in range(allowed + 1))
    assert forecast.monthly["big"].over_budget == pytest.approx(1 - within, abs=0.025)


@pytest.mark.parametrize(
    ("graph", "question", "words"),
    [
        (example(plan={"next": {"search": 0.9, "give_up": 0.05}}), {}, 'out of "plan" sum to 0.95'),
        (example(plan={"next": {"search": 1.5, "give_up": -0.5}}), {}, 'from "plan" to "search" is 1.5'),
        (example(plan={"next": {"serch": 1}}), {}, 'unknown node "serch". Did you mean "search"?'),
        (example(search={"then": "nowhere"}), {}, 'unknown node "nowhere"'),
        (EXAMPLE | {"start": "begin"}, {}, 'unknown node "begin"'),
        (example(answer={"next": {"answer": 1, "give_up": 0}}), {}, 'can\'t end: nothing leads out of "answer"'),
        (example(plan={"next": "search"}, search={"then": "plan"}), {}, 'out of "plan", "search"'),
        (example(plan={"output_tokens": [700, 400]}), {}, '"output_tokens" of "plan"'),
        (example(plan={"nxt": {}}), {}, 'Node "plan": object contains unknown field `nxt`'),
        (example(plan={"then": "answer"}), {}, 'no "max_visits"'),
        (example(plan={"model": "big"}), {}, '"search" has no model'),
        (EXAMPLE, {"models": ["unheard-of"]}, 'no price for "unheard-of"'),
        (EXAMPLE, {"runs": 10**9}, "<= 1000000 at `runs`"),
        (EXAMPLE, {"what_if": {"node_models": {"plna": "big"}}}, 'unknown node "plna"'),
        (example(answer={"next": {"answer": 1 - 1e-9, "give_up": 1e-9}}), {"runs": 100}, 'looping through "answer"'),
        (example(plan={"next": {"plan": 0.999, "search": 0.001}}), {"runs": 10**6}, "too much work"),
    ],
)
def test_a_fault_is_named(graph, question, words):
    with pytest.raises(ForecastError) as raised:
        ask(graph, **question)
    assert words in str(raised.value)


@settings(max_examples=20, derandomize=True, deadline=None)
@given(st.lists(st.lists(st.integers(0, 4), min_size=4, max_size=4), min_size=4, max_size=4))
def test_visits_agree_with_the_fundamental_matrix(weights):
    weights = np.column_stack([weights, [2] * 4])
    shares = weights / weights.sum(axis=1, keepdims=True)
    names = ["a", "b", "c", "d", "__end__"]
    nodes = {
        name: {"next": dict(zip(names, row, strict=True))} for name, row in zip("abcd", shares.tolist(), strict=True)
    }
    forecast = ask({"start": "a", "nodes": nodes})
    expected = np.linalg.inv(np.eye(4) - shares[:, :4])[0]
    assert [forecast.visits[name] for name in "abcd"] == pytest.approx(expected, abs=0.03)
