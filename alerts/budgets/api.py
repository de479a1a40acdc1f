from copy import copy
from datetime import datetime
from functools import reduce
from itertools import accumulate
from operator import or_
from typing import Any, Literal
from zoneinfo import ZoneInfo

from django.db.models import Count, Max, Q, Sum
from django.utils import timezone
from drf_spectacular.utils import extend_schema
from msgspec import Struct
from rest_framework import serializers
from rest_framework.exceptions import ValidationError
from rest_framework.request import Request
from rest_framework.response import Response

from alerts.budgets import actions, usage
from alerts.budgets.periods import projected, runs_out_at
from alerts.models import Budget, Spend
from alerts.views import Dollars, OptionalName, RecipientsForm, ScopeForm, SharedView
from tenants.api import Page, checked
from traces.api.queries import PageQuery, TimeField, ZoneField
from traces.prices import dollars
from traces.records import PICO_PER_USD

TOP_USERS = 10


class BudgetForm(ScopeForm, RecipientsForm):
    name = serializers.CharField(max_length=100)
    limit_usd = Dollars()
    period = serializers.ChoiceField(["day", "week", "month"], default="day")
    timezone = ZoneField(default="UTC")
    thresholds = serializers.ListField(
        child=serializers.IntegerField(min_value=1, max_value=1000), max_length=20, default=lambda: [50, 80, 100]
    )
    enforce = serializers.BooleanField(default=False)
    warn_projected = serializers.BooleanField(default=True)
    agent = OptionalName()
    model = OptionalName()
    per_user = serializers.BooleanField(default=False)

    def validate_timezone(self, zone: ZoneInfo) -> str:
        return zone.key

    def validate_thresholds(self, percents: list[int]) -> list[int]:
        return sorted(set(percents))

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        if attrs["per_user"] and (attrs["agent"] or attrs["model"]):
            raise ValidationError({"per_user": "A budget for each user covers every agent and model."})
        attrs["limit"] = round(attrs.pop("limit_usd") * PICO_PER_USD)
        return attrs


class BudgetStatus(Struct):
    """A budget in its current period. If it is per user, the amounts are those of the user who spent most."""

    id: int
    name: str
    scope: Literal["project", "organisation"]
    limit_usd: str
    period: Literal["day", "week", "month"]
    timezone: str
    thresholds: list[int]
    enforce: bool
    warn_projected: bool
    agent: str
    model: str
    per_user: bool
    emails: list[str] | None
    channels: list[int]
    period_start: datetime
    period_end: datetime
    spent_usd: str
    unpriced_calls: int
    used_up: bool
    projected_usd: str
    runs_out_at: datetime | None
    users: int | None
    users_used_up: int | None


def _settings(budget: Budget) -> dict[str, Any]:
    names = BudgetForm().fields.keys() - {"limit_usd"}
    return {name: getattr(budget, name) for name in names} | {"limit_usd": dollars(int(budget.limit))}


def _statuses(budgets: list[Budget]) -> list[BudgetStatus]:
    now = timezone.now()
    periods = {budget: budget.period_at(now) for budget in budgets}
    current = reduce(or_, (Q(budget=budget, start=period.start) for budget, period in periods.items()), Q(pk__in=[]))
    sums = (
        Spend.objects.filter(current)
        .values_list("budget")
        .annotate(
            spent=Max("cost"),
            unpriced=Sum("unpriced_calls"),
            users=Count("id"),
            over=Count("id", filter=Q(used_up=True)),
        )
    )
    found = {row[0]: row[1:] for row in sums}
    statuses = []
    for budget, period in periods.items():
        spent, unpriced, users, used_up = map(int, found.get(budget.pk, (0, 0, 0, 0)))
        statuses.append(
            BudgetStatus(
                id=budget.pk,
                **_settings(budget),
                period_start=period.start,
                period_end=period.end,
                spent_usd=dollars(spent),
                unpriced_calls=unpriced,
                used_up=used_up > 0,
                projected_usd=dollars(projected(spent, period, now)),
                runs_out_at=runs_out_at(spent, int(budget.limit), period, now),
                users=users if budget.per_user else None,
                users_used_up=used_up if budget.per_user else None,
            )
        )
    return statuses


class BudgetList(SharedView[Budget]):
    model = Budget

    @extend_schema(parameters=[PageQuery], responses=Page[BudgetStatus])
    def get(self, request: Request) -> Response:
        return self.page(request, self.rows(), _statuses)

    @extend_schema(request=BudgetForm, responses={201: BudgetStatus})
    def post(self, request: Request) -> Response:
        fields = checked(BudgetForm, request.data)
        budget = Budget(**self.owner(fields.pop("scope")), **fields)
        self.check_channels(budget.channels, budget.scope)
        actions.pause_digests(budget)
        actions.save(budget, None)
        self.changed("created", budget.name, limit_usd=dollars(int(budget.limit)), enforce=budget.enforce)
        return Response(_statuses([budget])[0], 201)


class BudgetDetail(SharedView[Budget]):
    model = Budget

    @extend_schema(responses=BudgetStatus)
    def get(self, request: Request, id: int) -> Response:
        return Response(_statuses([self.row(id)])[0])

    @extend_schema(request=BudgetForm, responses=BudgetStatus)
    def patch(self, request: Request, id: int) -> Response:
        actions.pause_digests(self.row(id))
        before = self.row(id)  # again, now that nobody else can change it
        fields = self.amended(BudgetForm, _statuses([before])[0], request)
        if fields.pop("scope") != before.scope:
            raise ValidationError({"scope": "This can't be changed. Make a new budget."})
        budget = copy(before)
        vars(budget).update(fields)
        self.check_channels(budget.channels, budget.scope)
        actions.save(budget, before)
        self.changed("changed", budget.name, limit_usd=dollars(int(budget.limit)), enforce=budget.enforce)
        return Response(_statuses([budget])[0])

    @extend_schema(responses={204: None})
    def delete(self, request: Request, id: int) -> Response:
        budget = self.row(id)
        actions.pause_digests(budget)
        budget.delete()
        self.changed("deleted", budget.name)
        return Response(status=204)


class UserSpend(Struct):
    user_id: str
    spent_usd: str
    unpriced_calls: int
    used_up: bool


class BurnPoint(Struct):
    at: datetime
    spent_usd: str | None  # null for a step that has not begun


class Burn(Struct):
    """Spend so far at each point of a period. A budget per user gives its top users, and the points of the first."""

    period_start: datetime
    period_end: datetime
    points: list[BurnPoint]
    users: list[UserSpend]


class BurnForm(serializers.Serializer):
    at = TimeField(help_text="Any time in the period. The default is now.")


class BudgetBurn(SharedView[Budget]):
    model = Budget

    @extend_schema(parameters=[BurnForm], responses=Burn)
    def get(self, request: Request, id: int) -> Response:
        budget, now = self.row(id), timezone.now()
        period = budget.period_at(checked(BurnForm, request.query_params).get("at", now))
        top = Spend.objects.filter(budget=budget, start=period.start).exclude(user_id="").order_by("-cost", "user_id")
        users = [
            UserSpend(row.user_id, dollars(int(row.cost)), row.unpriced_calls, row.used_up) for row in top[:TOP_USERS]
        ]
        costs = usage.burn(budget, period, (users[0].user_id if users else "") if budget.per_user else None)
        horizon = now + usage.BURN_STEP[budget.period]
        totals = zip(costs, accumulate(costs.values()), strict=True)
        points = [BurnPoint(end, dollars(spent) if end <= horizon else None) for end, spent in totals]
        return Response(Burn(*period, points, users))
