"""Inviting people, by email or by a link."""

import logging
import secrets
from collections.abc import Sequence
from datetime import timedelta

from django.conf import settings
from django.core.exceptions import PermissionDenied, ValidationError
from django.core.mail import send_mail
from django.db import transaction
from django.db.models import QuerySet
from django.http import Http404
from django.template.loader import render_to_string
from django.utils import timezone

from tenants import audit
from tenants.access import fingerprint
from tenants.actions.accounts import create_account
from tenants.actions.members import check_rank, give_seat, projects_of
from tenants.models import Invitation, Member, User

log = logging.getLogger(__name__)

LIFETIME = timedelta(days=7)
MAX_OPEN = 500  # for each organisation: more than a company invites in a week
GONE = "This invitation has been used, has expired or was withdrawn. Ask for a new one."


def open_invitations() -> QuerySet[Invitation]:
    usable = Invitation.objects.filter(expires_at__gt=timezone.now(), invited_by__is_active=True)
    return usable.select_related("organisation", "invited_by")


def find_invitation(token: str) -> Invitation:
    invitation = open_invitations().filter(token_hash=fingerprint(token)).first()
    if invitation is None:
        raise Http404(GONE)
    return invitation


def invite(email: str, role: str, projects: Sequence[str] | None, *, actor: Member) -> tuple[Invitation, str | None]:
    """Returns the invitation and, unless it went by mail, the link to pass on."""
    check_rank(actor, role)
    organisation, email, token = actor.organisation, email.lower(), secrets.token_hex(20)
    if organisation.members.filter(user__email=email).exists():
        raise ValidationError({"email": f"{email} is a member already."})
    with transaction.atomic():
        organisation.invitations.filter(expires_at__lte=timezone.now()).delete()
        if email:
            organisation.invitations.filter(email=email).delete()
        if organisation.invitations.count() >= MAX_OPEN:
            raise ValidationError(f"There are {MAX_OPEN} open invitations already. Withdraw some first.")
        invitation = Invitation(
            organisation=organisation,
            email=email,
            token_hash=fingerprint(token),
            invited_by=actor.user,
            expires_at=timezone.now() + LIFETIME,
        )
        give_seat(invitation, role, projects)
        audit.record(actor.user, "invitation.created", organisation, invitation, role=role)
    link = f"{settings.BASE_URL}/invitation?token={token}"
    if email and settings.MAIL_ENABLED:
        _mail(invitation, link)
    return invitation, None if invitation.mailed else link


def _mail(invitation: Invitation, link: str) -> None:
    subject = " ".join(f"[Wakeline] You are invited to {invitation.organisation.name}".split())
    body = render_to_string("tenants/invitation.txt", {"invitation": invitation, "link": link, "days": LIFETIME.days})
    try:
        send_mail(subject, body, None, [invitation.email])
    except OSError as error:
        log.warning("An invitation could not be mailed, so its sender gets the link instead: %s", error)
    else:
        invitation.mailed = bool(Invitation.objects.filter(pk=invitation.pk).update(mailed=True))


@transaction.atomic
def withdraw(invitation: Invitation, *, actor: Member) -> None:
    check_rank(actor, invitation.role)
    audit.record(actor.user, "invitation.withdrawn", invitation.organisation, invitation)
    invitation.delete()


@transaction.atomic
def accept(invitation: Invitation, user: User) -> None:
    if invitation.email not in ("", user.email):
        raise PermissionDenied(f"This invitation is for {invitation.email}, but you are logged in as {user.email}.")
    if not Invitation.objects.select_for_update().filter(pk=invitation.pk):
        raise Http404(GONE)
    organisation = invitation.organisation
    if organisation.members.filter(user=user).exists():
        raise ValidationError(f"You are a member of {organisation.name} already.")
    give_seat(Member(organisation=organisation, user=user), invitation.role, projects_of(invitation))
    audit.record(user, "member.joined", organisation, user, role=invitation.role, by=invitation.invited_by.email)
    invitation.delete()


@transaction.atomic
def accept_as_newcomer(invitation: Invitation, email: str, password: str, name: str) -> User:
    user = create_account(invitation.email or email, password, name, verified=invitation.mailed)
    accept(invitation, user)
    return user
