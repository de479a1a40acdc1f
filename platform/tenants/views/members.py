"""An organisation's people and open invitations."""

from datetime import datetime
from typing import cast

from allauth.mfa.models import Authenticator
from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema
from msgspec import Struct
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from tenants.actions import invitations
from tenants.actions.members import change_member, projects_of, remove_member
from tenants.api import OrganisationView, Page, checked
from tenants.models import Invitation, Member, Role
from tenants.views.account import RoleName
from tenants.views.paging import NewestFirst, newest_first


class SeatChoice(serializers.Serializer):
    role = serializers.ChoiceField(Role.values)
    projects = serializers.ListField(
        child=serializers.CharField(max_length=50),
        allow_null=True,
        help_text="The slugs of the projects that a member or viewer reaches. Null is all, future ones too.",
    )


class Colleague(Struct):
    id: int
    email: str
    name: str
    role: RoleName
    projects: list[str] | None
    two_step: bool
    last_login: datetime | None


def _show_member(member: Member) -> Colleague:
    user = member.user
    factors = user.authenticator_set.all()  # type: ignore[attr-defined]
    two_step = any(factor.type == Authenticator.Type.TOTP for factor in factors)
    role = cast(RoleName, member.role)
    return Colleague(member.pk, user.email, user.name, role, projects_of(member), two_step, user.last_login)


class MembersView(OrganisationView):
    @extend_schema(parameters=[NewestFirst], responses=Page[Colleague])
    def get(self, request: Request) -> Response:
        members = self.organisation.members.select_related("user")
        return newest_first(request, members.prefetch_related("projects", "user__authenticator_set"), _show_member)


class OneMemberView(OrganisationView):
    roles = {"DELETE": tuple(Role)}

    @extend_schema(request=SeatChoice, responses=Colleague)
    def put(self, request: Request, id: int) -> Response:
        """Only an owner can change an owner or make one, and the last owner stays."""
        return Response(_show_member(change_member(id, **checked(SeatChoice, request.data), actor=self.member)))

    @extend_schema(responses={204: None})
    def delete(self, request: Request, id: int) -> Response:
        """Owners and admins remove others. Anyone but the last owner may remove themselves."""
        remove_member(id, actor=self.member)
        return Response(status=204)


class NewInvitation(SeatChoice):
    email = serializers.EmailField(
        max_length=254, default="", allow_blank=True, help_text="With none, the first to use the link joins."
    )


class Invited(Struct):
    """`link` is given once, on creation, and only if the invitation did not go by mail."""

    id: int
    email: str | None
    role: RoleName
    projects: list[str] | None
    invited_by: str
    expires_at: datetime
    link: str | None


def _show_invitation(row: Invitation, link: str | None = None) -> Invited:
    role = cast(RoleName, row.role)
    return Invited(row.pk, row.email or None, role, projects_of(row), row.invited_by.email, row.expires_at, link)


class InvitationsView(OrganisationView):
    @extend_schema(parameters=[NewestFirst], responses=Page[Invited])
    def get(self, request: Request) -> Response:
        waiting = invitations.open_invitations().filter(organisation=self.organisation)
        return newest_first(request, waiting.prefetch_related("projects"), _show_invitation)

    @extend_schema(request=NewInvitation, responses={201: Invited})
    def post(self, request: Request) -> Response:
        """Inviting an address again replaces its earlier invitation."""
        invitation, link = invitations.invite(**checked(NewInvitation, request.data), actor=self.member)
        return Response(_show_invitation(invitation, link), status=201)


class OneInvitationView(OrganisationView):
    @extend_schema(responses={204: None})
    def delete(self, request: Request, id: int) -> Response:
        invitations.withdraw(get_object_or_404(self.organisation.invitations, pk=id), actor=self.member)
        return Response(status=204)
