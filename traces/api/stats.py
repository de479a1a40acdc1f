"""Totals and charts."""

from datetime import datetime
from typing import Any

from drf_spectacular.utils import extend_schema
from msgspec import Struct
from msgspec.structs import asdict
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from tenants.api import ProjectView, checked
from traces import stats
from traces.api.queries import RangeQuery, ZoneField, text_field
from traces.api.shapes import UsageOut, milliseconds, usage_of
from traces.measures import Histogram
from traces.models import Ledger
from traces.prices import dollars
from traces.rollups import Range
from traces.stats import Figures
from traces.text import label


class Totals(UsageOut):
    """`count`, `errors` and the percentiles are of runs, or of the visits or calls of a node, tool or model."""

    traces: int
    count: int
    errors: int
    spans: int
    tool_errors: int
    cache_savings_usd: str
    p50_ms: float | None
    p95_ms: float | None
    p99_ms: float | None
    first_token_p50_ms: float | None


class Group(Totals):
    group: str


class Point(Totals):
    start: datetime
    group: str | None


class Stats(Struct):
    totals: Totals
    series: list[Point]
    groups: list[Group]
    interval: str
    timezone: str


class StatsQuery(RangeQuery):
    interval = serializers.ChoiceField(stats.INTERVALS, default="day")
    group_by = serializers.ChoiceField(stats.GROUPINGS, required=False)
    timezone = ZoneField(default="UTC")
    agent = text_field()
    series = serializers.BooleanField(default=True, help_text="False gives the totals and groups alone, sooner.")
    percentiles = serializers.BooleanField(default=True, help_text="False leaves them null, and is sooner too.")

    def to_internal_value(self, data: Any) -> Any:
        return super().to_internal_value({key: value for key, value in data.items() if value})

    def validate(self, values: dict[str, Any]) -> dict[str, Any]:
        if values.get("group_by") == "user" and "agent" in values:
            raise serializers.ValidationError({"agent": "Users are summed over all agents."})
        return super().validate(values)


def _totals(figures: Figures, grouping: str | None = None) -> Totals:
    counted = figures.counted
    p50, p95, p99 = map(milliseconds, counted.percentiles(Histogram.DURATION, 50, 95, 99))
    [first_token] = counted.percentiles(Histogram.FIRST_TOKEN, 50) if grouping == "model" else [None]
    return Totals(
        *usage_of(figures.spent),
        traces=0 if grouping in ("node", "tool", "model") else counted.count,
        count=counted.count,
        errors=counted.errors,
        spans=counted.spans,
        tool_errors=counted.tool_errors,
        cache_savings_usd=dollars(figures.spent.saved),
        p50_ms=p50,
        p95_ms=p95,
        p99_ms=p99,
        first_token_p50_ms=milliseconds(first_token),
    )


class StatsView(ProjectView):
    @extend_schema(parameters=[StatsQuery], responses=Stats)
    def get(self, request: Request) -> Response:
        """Runs count when they start, and spend when its call ends. Slots with nothing in them are left out."""
        query = checked(StatsQuery, request.query_params)
        zone, grouping = query["timezone"], query.get("group_by")
        agent = label(query["agent"]) if "agent" in query else None
        scope = stats.Scope(Range(self.project.pk, query.get("from"), query.get("to")), agent, query["percentiles"])
        try:
            starts = stats.slot_starts(scope.during, query["interval"], zone) if query["series"] else []
        except stats.TooManySlots as error:
            raise serializers.ValidationError({"interval": str(error)}) from None
        slots = stats.figures(scope, grouping, starts)
        groups = stats.by_group(slots) if grouping else {}
        whole = slots if grouping in (None, "agent") else stats.figures(scope, None, [])
        drawn = {None, *list(groups)[: stats.MAX_SERIES_GROUPS]}
        series = [
            Point(**asdict(_totals(figures, grouping)), start=starts[key[0]].astimezone(zone), group=group)
            for key, figures in slots.items()
            if starts and (group := key[1] if grouping else None) in drawn
        ]
        totals = _totals(Figures.together(list(whole.values())))
        listed = [Group(**asdict(_totals(figures, grouping)), group=name) for name, figures in groups.items()]
        return Response(Stats(totals, series, listed, query["interval"], zone.key))


class Extent(Struct):
    first_at: datetime | None
    last_at: datetime | None
    version: int


class ExtentView(ProjectView):
    @extend_schema(responses=Extent)
    def get(self, request: Request) -> Response:
        """The times of the first and last activity, and a version that rises with each change."""
        ledger = Ledger.objects.filter(project=self.project).first() or Ledger()
        return Response(Extent(ledger.first_at, ledger.last_at, ledger.version))
