from datetime import datetime
from typing import Any, Literal, get_args

import msgspec
from django.utils import timezone
from drf_spectacular.utils import extend_schema
from msgspec import Struct
from rest_framework import serializers
from rest_framework.exceptions import ValidationError
from rest_framework.request import Request
from rest_framework.response import Response

from alerts.models import Rule
from alerts.views import OptionalName, RecipientsForm, SharedView
from insights.findings.kinds import Kind as FindingKind
from tenants.api import Page, checked
from traces.api.queries import PageQuery

RuleKind = Literal["error_rate", "latency", "run_cost", "finding", "waiting", "silence"]

UNITS = {"error_rate": "percent", "latency": "milliseconds", "run_cost": "dollars"}
WINDOWED = ("error_rate", "latency")
MAX_WINDOW_MINUTES = 12 * 60  # well inside the day for which the rollups keep minutes
MAX_MINUTES = 30 * 24 * 60
# A change to any of these makes it a different question, which starts afresh.
CONDITION = ("kind", "threshold", "minutes", "min_count", "agent", "node", "model", "enabled")


class RuleForm(RecipientsForm):
    name = serializers.CharField(max_length=100)
    kind = serializers.ChoiceField(get_args(RuleKind))
    threshold = serializers.FloatField(min_value=1e-9, max_value=1e12, allow_null=True, default=None)
    minutes = serializers.IntegerField(min_value=1, max_value=MAX_MINUTES, default=15)
    min_count = serializers.IntegerField(min_value=1, max_value=10**9, default=10)
    agent = OptionalName()
    node = OptionalName()
    model = OptionalName()
    finding_kinds = serializers.ListField(
        child=serializers.ChoiceField(FindingKind.values), max_length=50, default=list
    )
    enabled = serializers.BooleanField(default=True)

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        kind, threshold = attrs["kind"], attrs["threshold"]
        if kind in UNITS and not (threshold or 0) > 0:
            raise ValidationError({"threshold": f"Give a threshold in {UNITS[kind]}."})
        if kind == "error_rate" and threshold > 100:
            raise ValidationError({"threshold": "An error rate is at most 100 percent."})
        if kind in WINDOWED and attrs["minutes"] > MAX_WINDOW_MINUTES:
            raise ValidationError({"minutes": f"The window is at most {MAX_WINDOW_MINUTES} minutes."})
        for name in ("node", "model"):
            if attrs[name] and kind not in WINDOWED:
                raise ValidationError({name: f"Only a rule on error rate or latency can name a {name}."})
        return attrs


class RuleStatus(Struct):
    id: int
    name: str
    kind: RuleKind
    threshold: float | None
    minutes: int
    min_count: int
    agent: str
    node: str
    model: str
    finding_kinds: list[str]
    enabled: bool
    emails: list[str] | None
    channels: list[int]
    firing_since: datetime | None
    clear_since: datetime | None
    reading: str


def _status(rule: Rule) -> RuleStatus:
    return msgspec.convert(rule, RuleStatus, from_attributes=True)


def _arm(rule: Rule) -> None:
    rule.armed_at = timezone.now()
    rule.check_at = None if rule.kind == "finding" else rule.armed_at
    rule.firing_since = rule.clear_since = None
    rule.reading = ""


class RuleList(SharedView[Rule]):
    model = Rule

    @extend_schema(parameters=[PageQuery], responses=Page[RuleStatus])
    def get(self, request: Request) -> Response:
        return self.page(request, self.rows(), lambda rules: [_status(rule) for rule in rules])

    @extend_schema(request=RuleForm, responses={201: RuleStatus})
    def post(self, request: Request) -> Response:
        rule = Rule(**checked(RuleForm, request.data), **self.owner("project"))
        self.check_channels(rule.channels, rule.scope)
        _arm(rule)
        rule.save()
        self.changed("created", rule.name)
        return Response(_status(rule), 201)


class RuleDetail(SharedView[Rule]):
    model = Rule

    @extend_schema(responses=RuleStatus)
    def get(self, request: Request, id: int) -> Response:
        return Response(_status(self.row(id)))

    @extend_schema(request=RuleForm, responses=RuleStatus)
    def patch(self, request: Request, id: int) -> Response:
        rule = self.row(id, lock=True)
        fields = self.amended(RuleForm, _status(rule), request)
        self.check_channels(fields["channels"], rule.scope)
        afresh = any(fields[name] != getattr(rule, name) for name in CONDITION)
        vars(rule).update(fields)
        if afresh:
            _arm(rule)
        rule.save()
        self.changed("changed", rule.name)
        return Response(_status(rule))

    @extend_schema(responses={204: None})
    def delete(self, request: Request, id: int) -> Response:
        rule = self.row(id, lock=True)
        rule.delete()
        self.changed("deleted", rule.name)
        return Response(status=204)
