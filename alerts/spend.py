"""Moves budgets by the differences that a digest made, in its transaction."""

from collections import defaultdict
from datetime import UTC, datetime, timedelta
from functools import cache

from django.utils import timezone

from alerts.budgets import wording
from alerts.budgets.matching import is_model
from alerts.budgets.periods import Period
from alerts.delivery.outbox import raise_alert
from alerts.models import Budget, Spend
from traces import sql
from traces.store import Changes

# (budget id, period, user or "") to [cost, unpriced calls]
Moves = dict[tuple[int, Period, str], list[int]]

# Every digest asks this, and building it in the ORM would cost several times the query.
_BUDGETS = """
    SELECT * FROM alerts_budget WHERE coalesce(project_id = %(project)s, true)
    AND organisation_id = (SELECT organisation_id FROM tenants_project WHERE id = %(project)s)
"""
# In key order, so that two projects which share budgets can't deadlock.
_MOVE = """
    INSERT INTO alerts_spend AS held
        (organisation_id, project_id, budget_id, start, "end", user_id, cost, unpriced_calls)
    SELECT * FROM json_to_recordset(%s::json) AS given(
        organisation_id int, project_id int, budget_id bigint, start timestamptz, "end" timestamptz, user_id text,
        cost numeric, unpriced_calls bigint
    ) ORDER BY budget_id, start, user_id
    ON CONFLICT (budget_id, start, user_id) DO UPDATE
    SET cost = held.cost + excluded.cost, unpriced_calls = held.unpriced_calls + excluded.unpriced_calls
    RETURNING id, budget_id, cost, alerted, used_up
"""


def record(project_id: int, changes: Changes) -> None:
    if not changes.spend:
        return
    budgets = list(Budget.objects.raw(_BUDGETS, {"project": project_id}))
    moves: Moves = defaultdict(lambda: [0, 0])
    for budget in budgets:
        oldest = open_periods(budget)[0].start.timestamp()
        period_of = cache(lambda minute, budget=budget: budget.period_at(datetime.fromtimestamp(minute, UTC)))
        for (minute, agent, model, user_id), (cost, _, unpriced) in changes.spend.items():
            covered = budget.agent in ("", agent) and is_model(budget.model, model) and (user_id or not budget.per_user)
            if covered and minute >= oldest:
                sums = moves[budget.pk, period_of(minute), user_id if budget.per_user else ""]
                sums[0] += cost
                sums[1] += unpriced
    move(budgets, moves)


def open_periods(budget: Budget) -> list[Period]:
    """The last, this and the next period. Spend in older ones alerts nobody, so importing history sends no mail."""
    current = budget.period_at(timezone.now())
    return [budget.period_at(current.start - timedelta(seconds=1)), current, budget.period_at(current.end)]


def move(budgets: list[Budget], moves: Moves, *, quiet: bool = False) -> None:
    """Each row stays locked until the commit, so only one writer sees it pass a threshold."""
    if not moves:
        return
    by_id = {budget.pk: budget for budget in budgets}
    given = [
        by_id[budget_id].owner
        | {"budget_id": budget_id, **period._asdict(), "user_id": user_id, "cost": cost, "unpriced_calls": unpriced}
        for (budget_id, period, user_id), (cost, unpriced) in moves.items()
    ]
    marks: dict[tuple[int, bool], list[int]] = defaultdict(list)
    crossed = []
    for row_id, budget_id, cost, alerted, used_up in sql.run(_MOVE, [sql.rows(given)]):
        budget = by_id[budget_id]
        # Spend that falls, as after repricing, lifts the brake, but never lets a threshold alert twice.
        mark = max(alerted, budget.threshold_reached(cost)), cost >= budget.limit
        if mark != (alerted, used_up):
            marks[mark].append(row_id)
        if mark[0] > alerted:
            crossed.append(row_id)
    for (alerted, used_up), ids in marks.items():
        Spend.objects.filter(id__any=sql.array(ids)).update(alerted=alerted, used_up=used_up)
    if crossed and not quiet:
        _alert(by_id, crossed)


def _alert(budgets: dict[int, Budget], spend_ids: list[int]) -> None:
    groups = defaultdict(list)
    for spend in sql.fetch(Spend.objects.filter(id__any=sql.array(spend_ids)).order_by("budget", "start")):
        groups[budgets[spend.budget_id], spend.start].append(spend)
    for (budget, _), spends in groups.items():
        notice = (
            wording.users_notice(budget, spends) if budget.per_user else wording.threshold_notice(budget, spends[0])
        )
        raise_alert(budget, notice, may_storm=budget.per_user)
