"""Node labels. One set in the UI stands over the one from `watch`, which returns when it is removed."""

from insights.models import DeclaredGraph, NodeLabel
from tenants import audit
from tenants.access import Actor
from tenants.models import Project


def apply_declared_labels(project_id: int, agent: str) -> None:
    declarations = DeclaredGraph.objects.filter(project_id=project_id, agent=agent).order_by("-last_seen")
    declared = declarations.values_list("labels", flat=True).first() or {}
    NodeLabel.objects.filter(project_id=project_id, agent=agent, from_ui=False).delete()
    NodeLabel.objects.bulk_create(
        (NodeLabel(project_id=project_id, agent=agent, node=node, **label) for node, label in declared.items()),
        ignore_conflicts=True,
    )


def set_label(project: Project, actor: Actor, *, agent: str, node: str, name: str, icon: str) -> NodeLabel:
    label, _ = NodeLabel.objects.update_or_create(
        project=project, agent=agent, node=node, defaults={"name": name, "icon": icon, "from_ui": True}
    )
    audit.record(actor, "label.set", project, f"{agent}: {node}", name=name, icon=icon)
    return label


def reset_label(project: Project, actor: Actor, *, agent: str, node: str) -> None:
    removed, _ = NodeLabel.objects.filter(project=project, agent=agent, node=node, from_ui=True).delete()
    if removed:
        apply_declared_labels(project.pk, agent)
        audit.record(actor, "label.reset", project, f"{agent}: {node}")
