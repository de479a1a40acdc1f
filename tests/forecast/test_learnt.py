import json
import random

import numpy as np
import pytest

from insights.forecast.history import Call, History, Step
from insights.forecast.learnt import LearntAgent
from tests.forecast.support import PRICES, ask_text
from traces.records import Usage


def step(node, calls):
    return Step(node, node, [node], calls)


def loop(count, seed, cap=8, again=0.8):
    """A capped loop whose prompt grows, where wordy users get wordy answers. Returns the runs and their costs."""
    draw = random.Random(seed)
    runs, costs = [], []
    for _ in range(count):
        prompt, wordiness, run = draw.randint(100, 2000), draw.choice([100, 600]), []
        costs.append(0)
        for visit in range(1, cap + 1):
            usage = Usage(prompt, draw.randint(wordiness // 2, wordiness))
            cost = (usage.input * 2 + usage.output * 8) / 1e6
            run.append(step("think", [Call("think", "big", usage, cost)]))
            costs[-1] += cost
            prompt += usage.output + 300
            if draw.random() > again:
                run.append(step("answer", []))
                break
            run.append(step("tool", []))
            if visit == cap:
                run.append(step("give_up", []))
        runs.append(run)
    return runs, np.array(costs)


def ask(runs, **question):
    text = json.dumps({"agent": "a", "prices": PRICES} | question)
    return ask_text(text, LearntAgent(History(runs)))


@pytest.fixture(scope="module")
def runs():
    return loop(3000, seed=1)[0]


def test_the_cap_and_the_probabilities_are_learnt(runs):
    routes = History(runs).routes
    assert (routes.nodes["tool"].next, routes.nodes["tool"].max_visits) == ({"think": 1}, 8)
    assert routes.nodes["tool"].then == "give_up"
    assert routes.nodes["think"].max_visits is None
    assert routes.nodes["think"].next["tool"] == pytest.approx(0.8, abs=0.01)


def test_a_loop_that_ends_by_chance_has_no_cap():
    assert all(route.max_visits is None for route in History(loop(500, 1, cap=999)[0]).routes.nodes.values())


@pytest.mark.parametrize(
    ("what_if", "truth"),
    [
        ({}, {}),
        ({"caps": [{"node": "tool", "max_visits": 3}]}, {"cap": 3}),
        ({"caps": [{"node": "tool", "max_visits": 20}]}, {"cap": 20}),
        ({"caps": [{"node": "tool", "max_visits": None}]}, {"cap": 999}),
        ({"edges": [{"source": "think", "target": "tool", "probability": 0.5}]}, {"again": 0.5}),
        ({"edges": [{"source": "think", "target": "tool", "probability": 0.95}]}, {"again": 0.95}),
    ],
)
def test_a_what_if_predicts_the_changed_agent(runs, what_if, truth):
    forecast = ask(runs, what_if=what_if)
    changed, costs = loop(6000, seed=2, **truth)
    assert float(forecast.cost_usd["big"].mean) == pytest.approx(costs.mean(), rel=0.06)
    assert float(forecast.cost_usd["big"].p95) == pytest.approx(np.percentile(costs, 95), rel=0.08)
    assert forecast.steps.mean == pytest.approx(np.mean([len(run) for run in changed]), rel=0.05)
    assert sum(forecast.visits.values()) == pytest.approx(forecast.steps.mean)


def test_parallel_nodes_subgraphs_and_costs_that_only_the_client_knows():
    calls = [Call("b/inner", "big", Usage(1000, 0), 0.002), Call("c", "private", Usage(5, 5), 0.01)]
    unknown = Call("a", "private", None, None)
    run = [step("a", [unknown]), Step("b + c", "b + c", ["b", "b/inner", "c", "c"], calls)]
    forecast = ask([run], runs_per_month=100, what_if={"node_models": {"b": "small"}})
    assert forecast.visits == {"a": 1, "b": 1, "b/inner": 1, "c": 2}
    assert forecast.endings == {"b + c": 1}
    assert forecast.unpriced_calls == 1
    assert (float(forecast.baseline.cost_usd), float(forecast.cost_usd["own models"].mean)) == (0.012, 0.0102)


def test_an_agent_with_no_price_has_no_cost_rather_than_none():
    run = [step("a", [Call("a", "private", Usage(1000, 0), None)])]
    assert ask([run]).cost_usd == {}
    assert float(ask([run], models=["big"]).cost_usd["big"].mean) == 0.002
    assert ask([[step("a", [])]], what_if={"max_steps": 1}).steps.mean == 1
