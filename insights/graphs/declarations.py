"""Graphs as `wakeline.watch` declares them. Each topology is a version."""

import msgspec
from django.db.models import QuerySet
from django.utils import timezone

from insights.graphs.labels import apply_declared_labels
from insights.models import DeclaredGraph
from traces.records import Declaration, Limits

SHAPE = ("nodes", "edges", "labels", "limits")


def declare(project_id: int, declarations: list[Declaration]) -> None:
    """Safe to repeat. The version declared last gives the agent its labels and limits."""
    rows = {}
    for declaration in declarations:
        now = timezone.now()
        row = DeclaredGraph(project_id=project_id, first_seen=now, last_seen=now, **msgspec.to_builtins(declaration))
        rows[declaration.agent, declaration.version] = row
    DeclaredGraph.objects.bulk_create(
        rows.values(),
        update_conflicts=True,
        unique_fields=["project", "agent", "version"],
        update_fields=[*SHAPE, "last_seen"],
    )
    for agent in {agent for agent, _ in rows}:
        apply_declared_labels(project_id, agent)


def newest_declarations(project_id: int) -> QuerySet[DeclaredGraph]:
    return DeclaredGraph.objects.filter(project_id=project_id).order_by("agent", "-last_seen").distinct("agent")


def declared_limits(project_id: int) -> dict[str, Limits]:
    rows = newest_declarations(project_id).values_list("agent", "limits")
    return {agent: msgspec.convert(limits, Limits) for agent, limits in rows}
