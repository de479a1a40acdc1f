"""Who changed, exported, stopped or deleted what."""

from typing import Any

from tenants.access import Actor, KeyGrant
from tenants.models import AuditEntry, Organisation, Project


def name_of(actor: Actor | None) -> str:
    if actor is None:
        return "operator"
    return actor.label if isinstance(actor, KeyGrant) else actor.email


def record(actor: Actor | None, action: str, project: Project | Organisation, target: object, **details: Any) -> None:
    """Call it in the transaction that makes the change. No actor means the command line."""
    AuditEntry.objects.create(
        organisation_id=project.organisation_id if isinstance(project, Project) else project.pk,
        project=project.slug if isinstance(project, Project) else "",
        actor=name_of(actor),
        action=action,
        target=str(target),
        details=details,
    )
