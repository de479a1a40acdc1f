"""What a budget covers, read from the rollups of its projects."""

from collections import Counter
from collections.abc import Iterator
from datetime import datetime, timedelta
from typing import Any

from alerts.budgets.matching import is_model
from alerts.budgets.periods import Period
from alerts.models import Budget
from tenants.db import tenant
from tenants.models import Project
from traces.rollups import Dimension, Range, Sums

# About a hundred points to a chart, each on a quarter hour, which the rollups hold.
BURN_STEP = {"day": timedelta(minutes=15), "week": timedelta(hours=2), "month": timedelta(hours=6)}


def read(budget: Budget, period: Period, **options: Any) -> Iterator[tuple[Project, tuple[Any, ...], Sums]]:
    """Groups of the budget's spend. Each key ends with a user if the budget is per user, and else with a model."""
    dimension = Dimension.USER if budget.per_user else Dimension.CALL
    by: Any = (*options.pop("by", ()), "key")
    for project in budget.projects():
        with tenant(project.pk):
            groups = Range(project.pk, *period).read(dimension, by=by, agent=budget.agent or None, **options)
        yield from ((project, key, sums) for key, sums in groups.items() if is_model(budget.model, key[-1]))


def burn(budget: Budget, period: Period, user_id: str | None = None) -> dict[datetime, int]:
    """The cost of each step of the period, by the step's end."""
    step = BURN_STEP[budget.period]
    cuts = [period.start + step * count for count in range(1, -((period.start - period.end) // step))]
    ends = [*cuts, period.end]
    costs = dict.fromkeys(ends, 0)
    for _, key, sums in read(budget, period, cuts=cuts, key=user_id):
        costs[ends[key[0]]] += sums.cost
    return costs


def top_spenders(budget: Budget, period: Period) -> dict[str, Counter[str]]:
    agents: Counter[str] = Counter()
    models: Counter[str] = Counter()
    for project, (agent, model), sums in read(budget, period, by=["agent"]):
        agents[agent if budget.project_id else f"{project.slug}: {agent}"] += sums.cost
        models[model] += sums.cost
    return {"agents": +agents, "models": +models}
