"""Answers a question about an agent, described or learnt."""

from collections.abc import Callable, Mapping

import numpy as np

from insights.forecast.answer import Baseline, Forecast
from insights.forecast.described import DescribedAgent
from insights.forecast.learnt import LearntAgent
from insights.forecast.question import Question, TrialPrice, WhatIf
from insights.forecast.routes import change_routes, looping_nodes
from insights.forecast.summary import cost_spread, monthly_bill, spread, usd
from insights.forecast.tariffs import Scenario, Tariff, Tier
from insights.forecast.text import ForecastError

MIXED = "own models"

Agent = DescribedAgent | LearntAgent


def predict(question: Question, agent: Agent, find_tariff: Callable[[str], Tariff | None]) -> Forecast:
    what_if = question.what_if
    tariffs = _tariffs(question, agent, find_tariff)
    own_name = _own_name(agent, tariffs)
    compared = {model: Scenario(tariffs, model, what_if.node_models) for model in question.models}
    if (question.with_own_models or not compared) and (name := _own_name(agent, tariffs, what_if.node_models)):
        compared = {name: Scenario(tariffs, None, what_if.node_models)} | compared

    base_name = own_name or next(iter(question.models), None)
    base = Scenario(tariffs, None if own_name else base_name)
    unchanged = what_if == WhatIf(node_models=what_if.node_models)
    sample = agent.simulate(question.runs, question.seed, what_if, [*compared.values(), base])
    before = sample if unchanged or not base_name else agent.simulate(question.runs, question.seed, WhatIf(), [base])
    base_cost = float(before.costs[-1].mean(dtype=np.float64)) if base_name else None

    costs = dict(zip(compared, sample.costs, strict=False))
    volume = question.runs_per_month
    evidence = min(question.runs, agent.learnt_from or question.runs)
    baseline = None
    if base_name and base_cost is not None:
        monthly_usd = usd(base_cost * volume) if volume else None
        baseline = Baseline(base_name, float(before.steps.mean()), usd(base_cost), monthly_usd)
    return Forecast(
        runs=question.runs,
        seed=question.seed,
        learnt_from=agent.learnt_from,
        unpriced_calls=agent.unpriced_calls,
        routes=agent.routes,
        changed_routes=change_routes(agent.routes, what_if),
        looping=looping_nodes(agent.routes),
        node_models=agent.node_models,
        endings={name: count / question.runs for name, count in sample.endings.most_common()},
        visits=dict.fromkeys([] if agent.learnt_from else agent.routes.nodes, 0.0)
        | {name: count / question.runs for name, count in sample.visits.items()},
        steps=spread(sample.steps),
        input_tokens=spread(sample.input_tokens),
        output_tokens=spread(sample.output_tokens),
        cost_usd={name: cost_spread(row) for name, row in costs.items()},
        runs_per_month=volume,
        monthly={
            name: monthly_bill(row, volume, evidence, question.budget_usd, base_cost, question.seed)
            for name, row in costs.items()
            if volume
        },
        baseline=baseline,
    )


def _tariffs(question: Question, agent: Agent, find_tariff: Callable[[str], Tariff | None]) -> dict[str, Tariff | None]:
    asked = [*question.models, *question.what_if.node_models.values()]
    own = [model for model in agent.models if model]
    tariffs = {
        model: _trial_tariff(question.prices[model]) if model in question.prices else find_tariff(model)
        for model in dict.fromkeys(asked + own)
    }
    for model in asked if agent.learnt_from else asked + own:
        if tariffs[model] is None:
            raise ForecastError(
                f'There is no price for "{model}". Add one under Prices, or in this request\'s "prices".'
            )
    if own and None in agent.models and not agent.learnt_from and not question.models:
        bare = next(name for name, model in agent.node_models.items() if model is None)
        raise ForecastError(f'Node "{bare}" has no model. Give it one, or give the graph a "model".')
    return tariffs


def _trial_tariff(price: TrialPrice) -> Tariff:
    read = price.input if price.cache_read is None else price.cache_read
    write = price.input if price.cache_write is None else price.cache_write
    return Tariff([Tier(0, *(rate / 1e6 for rate in (price.input, price.output, read, write, write, price.output, 0)))])


def _own_name(agent: Agent, tariffs: Mapping[str, Tariff | None], swapped: Mapping[str, str] = {}) -> str | None:
    """What to call the agent on its own models, or None if that has no cost to give."""
    if isinstance(agent, LearntAgent):
        known = any(tariffs.get(model or "") for model in agent.models) or not np.isnan(agent.history.call_cost).all()
    else:
        known = bool(agent.models) and None not in agent.models
    if not known:
        return None
    names = {*agent.models, *swapped.values()}
    return (names.pop() if len(names) == 1 else None) or MIXED
