"""Changing who is in an organisation."""

from collections.abc import Sequence

from django.core.exceptions import PermissionDenied, ValidationError
from django.db import transaction
from django.db.models import QuerySet
from django.http import Http404

from tenants import audit
from tenants.models import MANAGERS, Invitation, Member, Organisation, Project, Role, Seat


def give_seat(seat: Member | Invitation, role: str, projects: Sequence[str] | None) -> None:
    """Saves a role and the slugs of the projects it reaches. `None` is all of them, future ones too."""
    seat.role = role
    seat.all_projects = projects is None or role in MANAGERS
    slugs = set() if seat.all_projects else set(projects or ())
    chosen = list(Project.objects.filter(organisation=seat.organisation, slug__in=slugs))
    if unknown := slugs - {project.slug for project in chosen}:
        raise ValidationError({"projects": f"There is no project called {min(unknown)}."})
    seat.save()
    seat.projects.set(chosen)


def projects_of(seat: Seat) -> list[str] | None:
    return None if seat.all_projects else sorted(project.slug for project in seat.projects.all())


def check_rank(actor: Member, *roles: str) -> None:
    if Role.OWNER in roles and actor.role != Role.OWNER:
        raise PermissionDenied("Only an owner can add, change or remove an owner.")


def is_last_owner(member: Member) -> bool:
    owners = member.organisation.members.filter(role=Role.OWNER, user__is_active=True)
    return member.role == Role.OWNER and not owners.exclude(pk=member.pk).exists()


@transaction.atomic
def change_member(member_id: int, role: str, projects: Sequence[str] | None, *, actor: Member) -> Member:
    member = _lock(member_id, actor.organisation)
    check_rank(actor, member.role, role)
    if role != member.role:
        _keep_an_owner(member)
    if role not in MANAGERS:
        _invitations_by(member).delete()
    elif role != Role.OWNER:
        _invitations_by(member).filter(role=Role.OWNER).delete()
    was = member.role
    give_seat(member, role, projects)
    details = {"role": role, "was": was, "projects": projects_of(member) if not member.all_projects else "all"}
    audit.record(actor.user, "member.changed", member.organisation, member, **details)
    return member


@transaction.atomic
def remove_member(member_id: int, *, actor: Member) -> None:
    """Anyone may leave."""
    member = _lock(member_id, actor.organisation)
    if member != actor and actor.role not in MANAGERS:
        raise PermissionDenied(f"Your role ({actor.role}) does not allow this.")
    check_rank(actor, member.role)
    _keep_an_owner(member)
    _invitations_by(member).delete()
    audit.record(actor.user, "member.removed", member.organisation, member, role=member.role)
    member.delete()


def _lock(member_id: int, organisation: Organisation) -> Member:
    """One change at a time in an organisation, or two owners could each remove the other."""
    Organisation.objects.select_for_update(no_key=True).get(pk=organisation.pk)
    member = organisation.members.select_related("user").filter(pk=member_id).first()
    if member is None:
        raise Http404("No such member.")
    return member


def _keep_an_owner(member: Member) -> None:
    if is_last_owner(member):
        raise ValidationError(f"{member} is the last owner. Make someone else an owner first.")


def _invitations_by(member: Member) -> QuerySet[Invitation]:
    """These end with the right to make them, or someone on their way out could keep a link to come back by."""
    return member.organisation.invitations.filter(invited_by=member.user)
