"""Wakeline's rules for django-allauth."""

from typing import Any

from allauth.account.adapter import DefaultAccountAdapter
from allauth.socialaccount.adapter import DefaultSocialAccountAdapter
from allauth.socialaccount.models import SocialLogin
from django.conf import settings
from django.db import transaction
from django.db.models import Q
from django.http import HttpRequest

from tenants.actions import invitations
from tenants.models import Invitation, User
from tenants.tasks import send_account_mail

OPENED_INVITATION = "invitation"  # in the session


class AccountAdapter(DefaultAccountAdapter):
    error_messages = DefaultAccountAdapter.error_messages | {
        "invalid_password_reset": "This link has been used or has expired. Ask for a new one."
    }

    def is_open_for_signup(self, request: HttpRequest) -> bool:
        # A stranger who signed up first would use up the first owner's link.
        return settings.OPEN_SIGNUP and User.objects.exists()

    def send_mail(self, template_prefix: str, email: str, context: dict[str, Any]) -> None:
        """In the background, so that a slow or failed reply doesn't give away who has an account."""
        message = self.render_mail(template_prefix, email, {"email": email, **context})
        send_account_mail.delay(message.subject, message.body, email)

    def add_message(self, *args: Any, **kwargs: Any) -> None:
        """The app words its own confirmations; these would pile up and appear in the admin site."""


class SingleSignOnAdapter(DefaultSocialAccountAdapter):
    """Single sign-on proves who someone is. It still takes an invitation to get an account."""

    def is_open_for_signup(self, request: HttpRequest, sociallogin: SocialLogin) -> bool:
        return bool(super().is_open_for_signup(request, sociallogin) or _invitations(request, sociallogin))

    def populate_user(self, request: HttpRequest, sociallogin: SocialLogin, data: dict[str, Any]) -> User:
        user: User = super().populate_user(request, sociallogin, data)
        user.name = str(data.get("name") or "")[:100]
        return user

    @transaction.atomic
    def save_user(self, request: HttpRequest, sociallogin: SocialLogin, form: Any = None) -> User:
        user: User = super().save_user(request, sociallogin, form)
        for invitation in {each.organisation_id: each for each in _invitations(request, sociallogin)}.values():
            invitations.accept(invitation, user)
        return user


def _invitations(request: HttpRequest, sociallogin: SocialLogin) -> list[Invitation]:
    """The one that this browser opened, and those sent to an address that the provider vouches for."""
    email = sociallogin.user.email.lower()
    theirs = Q(pk=request.session.get(OPENED_INVITATION), email__in=["", email])
    if any(address.verified and address.email.lower() == email for address in sociallogin.email_addresses):
        theirs |= Q(email=email)
    return list(invitations.open_invitations().filter(theirs))
