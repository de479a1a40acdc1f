"""Saves and deletes budgets without losing or doubling the spend that arrives meanwhile."""

from collections import defaultdict
from datetime import timedelta
from itertools import pairwise

from django.db.models import F
from django.utils import timezone

from alerts import spend
from alerts.budgets import usage, wording
from alerts.budgets.periods import Period, projected
from alerts.delivery.outbox import raise_alert
from alerts.models import Budget, Spend
from tenants.db import maintenance, tenant
from traces.store import Writer

# A change to any of these makes it a different sum.
COVERAGE = ("period", "timezone", "agent", "model", "per_user")
# Spend must have gone on for this share of the period before it counts as a trend: one burst is none.
MIN_TREND = 0.1


def pause_digests(budget: Budget) -> None:
    """Takes the writer's lock of each project that the budget covers, until the transaction ends."""
    for project in budget.projects():
        with tenant(project.pk):
            Writer(project.pk)


def save(budget: Budget, before: Budget | None) -> None:
    """Call `pause_digests` first. What was already spent counts, and alerts at once if it is past a threshold."""
    budget.save()
    rows = Spend.objects.filter(budget=budget)
    recount = before is None or any(getattr(before, name) != getattr(budget, name) for name in COVERAGE)
    if recount:
        rows.delete()
    elif before and before.limit != budget.limit:
        # Under a higher limit, thresholds that lie ahead again will alert again.
        for lower, percent in pairwise([0, *budget.thresholds]):
            short = rows.alias(scaled=F("cost") * 100).filter(scaled__lt=budget.limit * percent)
            short.filter(alerted__gt=lower).update(alerted=lower)
        rows.filter(projection_alerted=True).update(projection_alerted=False)
    elif before and before.thresholds == budget.thresholds:
        return
    last, *others = spend.open_periods(budget)
    for period in (last, *others):
        moves: spend.Moves = defaultdict(lambda: [0, 0])
        if recount:
            for _, (key,), sums in usage.read(budget, period):
                total = moves[budget.pk, period, key if budget.per_user else ""]
                total[0] += sums.cost
                total[1] += sums.unpriced_calls
        else:  # moving by nothing judges each row against the new limit and thresholds
            users = rows.filter(start=period.start).values_list("user_id", flat=True)
            moves = {(budget.pk, period, user_id): [0, 0] for user_id in users}
        spend.move([budget], moves, quiet=period == last)


def warn_of_overruns() -> None:
    now = timezone.now()
    watched = Spend.current().filter(
        budget__warn_projected=True, budget__per_user=False, projection_alerted=False, used_up=False
    )
    with maintenance():
        rows = list(watched.select_related("budget"))
    for row in rows:
        period = Period(row.start, row.end)
        if projected(int(row.cost), period, now) <= row.budget.limit:
            continue
        with maintenance():
            active = [end for end, cost in usage.burn(row.budget, period).items() if cost > 0]
            trend = active[-1] - active[0] if active else timedelta()
            if trend < (period.end - period.start) * MIN_TREND:
                continue
            if watched.filter(pk=row.pk).update(projection_alerted=True):
                raise_alert(row.budget, wording.projection_notice(row.budget, row, now), may_storm=False)


def forget_closed_periods() -> None:
    """Charts read the rollups, so a row is of no use once its period can no longer alert."""
    with maintenance():
        Spend.objects.filter(end__lt=timezone.now() - (F("end") - F("start")) * 2).delete()
