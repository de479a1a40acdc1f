"""The words of a budget's alerts."""

import json
from datetime import datetime
from typing import Any
from urllib.parse import urlencode
from zoneinfo import ZoneInfo

from alerts.budgets import usage
from alerts.budgets.periods import Period, projected, runs_out_at
from alerts.delivery.notices import MAX_ROWS, Notice, NoticeList, NoticeRow, counted, money, shortened
from alerts.models import Budget, Spend
from traces.prices import dollars

TOP_SPENDERS = 5
MAX_USERS_IN_DATA = 1000


def threshold_notice(budget: Budget, spend: Spend) -> Notice:
    used = f"{money(spend.cost)} of {money(budget.limit)}"
    text = f"{_subject(budget)} spent {used} ({spend.cost * 100 // budget.limit}%) {_when_exactly(budget, spend)}."
    if spend.used_up and budget.enforce:
        text += " The Wakeline SDK refuses further model calls until the limit is raised or the period ends."
    title = f"Budget {budget.name} reached {spend.alerted}%: {used} {_when(budget, spend)}"
    return _notice("budget.threshold", title, text, budget, spend, threshold=spend.alerted)


def projection_notice(budget: Budget, spend: Spend, now: datetime) -> Notice:
    period = Period(spend.start, spend.end)
    total = projected(int(spend.cost), period, now)
    moment = runs_out_at(int(spend.cost), int(budget.limit), period, now) or now
    local = moment.astimezone(ZoneInfo(budget.timezone))
    text = (
        f"{_subject(budget)} spent {money(spend.cost)} of {money(budget.limit)} {_when_exactly(budget, spend)}. "
        f"At this rate the budget runs out on {local.day} {local:%B at %H:%M}, "
        f"and the {budget.period} ends at {money(total)}."
    )
    title = f"Budget {budget.name} is on course to run out"
    return _notice("budget.projected", title, text, budget, spend, projected_usd=dollars(total), runs_out_at=moment)


def users_notice(budget: Budget, spends: list[Spend]) -> Notice:
    spends = sorted(spends, key=lambda spend: -spend.cost)
    first = spends[0]
    owner = budget.project or budget.organisation
    if len(spends) == 1:
        title = f"Budget {budget.name}: user {first.user_id} reached {first.alerted}%"
    else:
        title = f"Budget {budget.name}: {len(spends):,} users passed a threshold"
    text = f"Each user of {owner} may spend {money(budget.limit)} {_when_exactly(budget, first)}."
    if budget.enforce and first.used_up:
        text += " The Wakeline SDK refuses model calls for users who have reached that."
    text += _unpriced(sum(spend.unpriced_calls for spend in spends))
    traces = budget.page("traces") + "?"
    rows = [
        NoticeRow(
            spend.user_id,
            f"{money(spend.cost)} ({spend.cost * 100 // budget.limit}%)",
            traces + urlencode({"filter": f"user:{json.dumps(spend.user_id, ensure_ascii=False)}"}),
        )
        for spend in spends[:MAX_ROWS]
    ]
    users = [
        {"user_id": spend.user_id, "threshold": spend.alerted, "spent_usd": dollars(int(spend.cost))}
        for spend in spends[:MAX_USERS_IN_DATA]
    ]
    data = _facts(budget, first) | {"count": len(spends), "users": users}
    return Notice("budget.users", title, text, budget.page("budgets"), [shortened("Users", rows, len(spends))], data)


def _notice(kind: str, title: str, text: str, budget: Budget, spend: Spend, **facts: Any) -> Notice:
    spenders = usage.top_spenders(budget, Period(spend.start, spend.end))
    lists = [
        NoticeList(f"Top {what}", [NoticeRow(name, money(cost)) for name, cost in costs.most_common(TOP_SPENDERS)])
        for what, costs in spenders.items()
    ]
    facts |= {"spent_usd": dollars(int(spend.cost)), "unpriced_calls": spend.unpriced_calls}
    text += _unpriced(spend.unpriced_calls)
    return Notice(kind, title, text, budget.page("budgets"), lists, _facts(budget, spend) | facts)


def _facts(budget: Budget, spend: Spend) -> dict[str, Any]:
    return {
        "budget_id": budget.pk,
        "budget": budget.name,
        "limit_usd": dollars(int(budget.limit)),
        "period_start": spend.start,
        "period_end": spend.end,
    }


def _subject(budget: Budget) -> str:
    subject = f"project {budget.project}" if budget.project else f"organisation {budget.organisation}"
    if budget.agent:
        subject = f"agent {budget.agent} in {subject}"
    return f"Calls to {budget.model} by {subject}" if budget.model else f"The {subject}"


def _when(budget: Budget, spend: Spend) -> str:
    first = spend.start.astimezone(ZoneInfo(budget.timezone))
    day = f"{first.day} {first:%B %Y}"
    return {"day": f"on {day}", "week": f"in the week from {day}", "month": f"in {first:%B %Y}"}[budget.period]


def _when_exactly(budget: Budget, spend: Spend) -> str:
    return f"{_when(budget, spend)}, {budget.timezone} time"


def _unpriced(calls: int) -> str:
    return f" That leaves out {counted(calls, 'model call')} with no known price or usage." if calls > 0 else ""
