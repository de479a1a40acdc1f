"""Findings and their groups."""

from collections.abc import Mapping
from datetime import datetime
from typing import Any, cast

from django.db.models import Count, Max, Min, OuterRef, Q, QuerySet, Subquery, Sum
from drf_spectacular.utils import extend_schema
from msgspec import Struct
from rest_framework import serializers
from rest_framework.exceptions import NotFound
from rest_framework.request import Request
from rest_framework.response import Response

from insights.findings.kinds import Kind
from insights.findings.models import Finding, FindingGroup, State
from insights.findings.store import set_state
from tenants.api import Page, ProjectView, checked
from traces.api import paging
from traces.api.queries import PageQuery, RangeQuery, text_field
from traces.api.shapes import Status
from traces.prices import dollars


class RunFinding(Struct):
    id: int
    kind: Kind
    trace_id: str
    span_id: str
    message: str
    agent: str
    node: str | None
    began_at: datetime
    cost_usd: str | None  # since it began
    trace_status: Status
    group: int
    state: State


class GroupOfFindings(Struct):
    id: int
    kind: Kind
    agent: str
    node: str | None
    state: State
    came_back: bool
    count: int
    first_seen: datetime
    last_seen: datetime
    cost_usd: str | None
    latest: RunFinding  # one whose run is still going, if there is any


class GroupState(Struct):
    id: int
    state: State


class FindingFilters(RangeQuery, PageQuery):
    kind = serializers.ChoiceField(Kind.values, required=False)
    agent = text_field()
    node = text_field()
    state = serializers.ChoiceField(State.values, required=False)


class FindingQuery(FindingFilters):
    trace_id = serializers.UUIDField(required=False)
    group = serializers.IntegerField(required=False)


class GroupChange(serializers.Serializer):
    state = serializers.ChoiceField(State.values)


_LOOKUPS = {
    "kind": "kind",
    "agent": "group__agent",
    "node": "group__node",
    "state": "group__state",
    "from": "began_at__gte",
    "to": "began_at__lt",
    "trace_id": "run__trace_id",
    "group": "group__pk",
}


def _matching(project_id: int, query: dict[str, Any]) -> QuerySet[Finding]:
    findings = Finding.objects.filter(project_id=project_id, group__project_id=project_id)
    if "trace_id" in query:
        findings = findings.filter(run__project_id=project_id)  # lets the trace be found by its index
    return findings.filter(**{lookup: query[name] for name, lookup in _LOOKUPS.items() if name in query})


def _with_details(findings: QuerySet[Finding]) -> QuerySet[Finding]:
    return findings.select_related("group", "run").defer("run__loose_head")


def _money(picodollars: int | None) -> str | None:
    return None if picodollars is None else dollars(int(picodollars))


def _shown(finding: Finding) -> RunFinding:
    return RunFinding(
        id=finding.pk,
        kind=Kind(finding.kind),
        trace_id=finding.trace_id,
        span_id=finding.span_id,
        message=finding.message,
        agent=finding.group.agent,
        node=finding.group.node or None,
        began_at=finding.began_at,
        cost_usd=_money(finding.cost),
        trace_status=cast(Status, finding.run.status),
        group=finding.group_id,
        state=State(finding.group.state),
    )


class FindingList(ProjectView):
    @extend_schema(parameters=[FindingQuery], responses=Page[RunFinding])
    def get(self, request: Request) -> Response:
        """Newest first. Muted findings are left out unless `state` or `group` asks for them."""
        query = checked(FindingQuery, request.query_params)
        findings = _matching(self.project.pk, query)
        if "state" not in query and "group" not in query:
            findings = findings.exclude(group__state=State.MUTED)
        found, following = paging.page(request, query, _with_details(findings), "-began_at", "id")
        return Response(Page([_shown(finding) for finding in found], following))


class GroupList(ProjectView):
    @extend_schema(parameters=[FindingFilters], responses=Page[GroupOfFindings])
    def get(self, request: Request) -> Response:
        """Findings by agent, kind and node: groups with a run still going first, then the most recently seen."""
        query = checked(FindingFilters, request.query_params)
        findings = _matching(self.project.pk, query)
        going = findings.filter(run__project_id=self.project.pk, run__status="running")
        running = dict(going.order_by("began_at").values_list("group", "pk"))
        rows = findings.values("group").annotate(
            count=Count("pk"), first=Min("began_at"), last=Max("began_at"), spent=Sum("cost")
        )
        ranked = [([row["group"] in running, row["last"].timestamp(), row["group"]], row) for row in rows]
        after = paging.position(query, "groups")
        ranked = sorted((pair for pair in ranked if not after or pair[0] < after), reverse=True)
        shown = [row for _, row in ranked[: query["limit"]]]
        following = paging.next_page(request, ranked[len(shown) - 1][0], "groups") if ranked[len(shown) :] else None

        newest = findings.filter(group=OuterRef("pk")).order_by("-began_at", "-pk").values("pk")[:1]
        quiet = FindingGroup.objects.filter(pk__in=[row["group"] for row in shown if row["group"] not in running])
        chosen = Q(pk__in=running.values()) | Q(pk__in=list(quiet.values_list(Subquery(newest), flat=True)))
        latest = {finding.group_id: finding for finding in _with_details(findings.filter(chosen))}
        # A trace can be deleted between these queries.
        return Response(Page([_group(row, latest[row["group"]]) for row in shown if row["group"] in latest], following))


def _group(row: Mapping[str, Any], latest: Finding) -> GroupOfFindings:
    group = latest.group
    return GroupOfFindings(
        id=group.pk,
        kind=Kind(group.kind),
        agent=group.agent,
        node=group.node or None,
        state=State(group.state),
        came_back=group.state == State.OPEN and group.resolved_at is not None,
        count=row["count"],
        first_seen=row["first"],
        last_seen=row["last"],
        cost_usd=_money(row["spent"]),
        latest=_shown(latest),
    )


class GroupDetail(ProjectView):
    needs = {"PATCH": "write"}

    @extend_schema(request=GroupChange, responses=GroupState)
    def patch(self, request: Request, group_id: int) -> Response:
        """Mutes, resolves or reopens a group. A resolved group opens again with its next finding."""
        group = FindingGroup.objects.filter(project=self.project, pk=group_id).first()
        if group is None:
            raise NotFound("No such group of findings.")
        set_state(self.project, self.actor, group, checked(GroupChange, request.data)["state"])
        return Response(GroupState(group.pk, State(group.state)))
