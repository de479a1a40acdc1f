"""The Stop button, and the per-run limits that are set in the app."""

from datetime import datetime

import msgspec
from drf_spectacular.utils import extend_schema
from msgspec import Struct
from rest_framework import serializers
from rest_framework.exceptions import APIException, ValidationError
from rest_framework.request import Request
from rest_framework.response import Response

from alerts.models import RunLimit, StopOrder
from alerts.views import MAX_PER_OWNER, Dollars
from insights.graphs.declarations import declared_limits
from tenants import audit
from tenants.api import Page, ProjectView, StrictForm, checked
from traces import live
from traces.api.traces import access_trace
from traces.models import OPEN_STATUSES
from traces.records import Limits
from traces.text import MAX_LABEL


class CannotStop(APIException):
    status_code = 409


class Stop(Struct):
    """Both are null if nobody has asked to stop the run."""

    ordered_by: str | None = None
    ordered_at: datetime | None = None


class StopView(ProjectView):
    needs = {"POST": "write"}

    @extend_schema(responses=Stop)
    def get(self, request: Request, trace_id: str) -> Response:
        trace = access_trace(self.project.pk, trace_id)
        order = StopOrder.objects.filter(project=self.project, trace_id=trace.trace_id.hex).first()
        return Response(Stop(order.ordered_by, order.created_at) if order else Stop())

    @extend_schema(request=None, responses={202: Stop})
    def post(self, request: Request, trace_id: str) -> Response:
        """Has the SDK stop the run before its next node or model call. 409 if it has ended, or has another client."""
        trace = access_trace(self.project.pk, trace_id)
        if trace.status not in OPEN_STATUSES:
            raise CannotStop("This run has already ended.")
        if not trace.stoppable:
            raise CannotStop("This run can't be stopped from here, because it isn't traced by the Wakeline SDK.")
        order, created = StopOrder.objects.get_or_create(
            project=self.project, trace_id=trace.trace_id.hex, defaults={"ordered_by": audit.name_of(self.actor)}
        )
        if created:
            audit.record(self.actor, "trace.stopped", self.project, order.trace_id)
            live.announce(self.project.pk, "alerts")
        return Response(Stop(order.ordered_by, order.created_at), 202)


class RunLimitForm(StrictForm):
    agent = serializers.CharField(max_length=MAX_LABEL)
    steps = serializers.IntegerField(min_value=1, max_value=10**9, allow_null=True, default=None)
    tokens = serializers.IntegerField(min_value=1, max_value=10**15, allow_null=True, default=None)
    cost_usd = Dollars(allow_null=True, default=None)
    seconds = serializers.FloatField(min_value=0.001, max_value=10**9, allow_null=True, default=None)


class AgentLimits(Struct):
    """The lower of each pair holds."""

    agent: str
    limits: Limits
    from_code: Limits


class RunLimitList(ProjectView):
    def everything(self) -> Response:
        chosen = {row.agent: row.read() for row in RunLimit.objects.filter(project=self.project)}
        declared = {agent: limits for agent, limits in declared_limits(self.project.pk).items() if limits != Limits()}
        agents = sorted(chosen.keys() | declared.keys())
        return Response(Page([AgentLimits(a, chosen.get(a, Limits()), declared.get(a, Limits())) for a in agents]))

    @extend_schema(responses=Page[AgentLimits])
    def get(self, request: Request) -> Response:
        return self.everything()

    @extend_schema(request=RunLimitForm, responses=Page[AgentLimits])
    def put(self, request: Request) -> Response:
        """Replaces one agent's limits. Giving none removes them."""
        fields = checked(RunLimitForm, request.data)
        agent = fields.pop("agent")
        limits = msgspec.to_builtins(Limits(**fields))
        rows = RunLimit.objects.filter(project=self.project)
        if not limits:
            rows.filter(agent=agent).delete()
        elif rows.exclude(agent=agent).count() >= MAX_PER_OWNER:
            raise ValidationError(f"This project has limits for {MAX_PER_OWNER} agents, the most allowed.")
        else:
            rows.update_or_create(project=self.project, agent=agent, defaults={"limits": limits})
        audit.record(self.actor, "limits.changed", self.project, agent, **limits)
        live.announce(self.project.pk, "alerts")
        return self.everything()
