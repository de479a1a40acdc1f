"""Who is logged in, and the two ways to get an account that django-allauth doesn't cover."""

from typing import Literal, cast

from django.conf import settings
from django.contrib.auth import login
from django.middleware.csrf import get_token
from drf_spectacular.utils import extend_schema
from msgspec import Struct
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from tenants.access import Actor
from tenants.actions import invitations
from tenants.actions.accounts import create_first_owner, may_create_organisation
from tenants.adapters import OPENED_INVITATION
from tenants.api import OpenView, checked
from tenants.models import Member, Project, User
from tenants.rest import LoginAuthentication

RoleName = Literal["owner", "admin", "member", "viewer"]


class Person(Struct):
    email: str
    name: str
    operator: bool
    has_password: bool
    may_create_organisation: bool


class ProjectName(Struct):
    slug: str
    name: str


class Membership(Struct):
    id: int
    slug: str
    name: str
    role: RoleName
    projects: list[ProjectName]


class Me(Struct):
    user: Person | None
    organisations: list[Membership]
    mail_enabled: bool
    signup_open: bool
    needs_setup: bool
    sso: str | None


def show_project(project: Project) -> ProjectName:
    return ProjectName(project.slug, project.name)


def show_membership(member: Member) -> Membership:
    organisation = member.organisation
    reached = organisation.projects.all() if member.all_projects else member.projects.all()
    projects = [show_project(project) for project in sorted(reached, key=lambda project: project.slug)]
    return Membership(member.pk, organisation.slug, organisation.name, cast(RoleName, member.role), projects)


class MeView(OpenView):
    authentication_classes = [LoginAuthentication]

    @extend_schema(responses=Me, auth=[])
    def get(self, request: Request) -> Response:
        """The person who is logged in, if anyone, and how this server lets people in."""
        get_token(request._request)  # sets the CSRF cookie
        user, person, organisations = request.user, None, []
        if isinstance(user, User):
            person = Person(
                user.email, user.name, user.is_superuser, user.has_usable_password(), may_create_organisation(user)
            )
            members = user.memberships.select_related("organisation").order_by("organisation_id")
            organisations = list(map(show_membership, members.prefetch_related("projects", "organisation__projects")))
        empty = not person and not User.objects.exists()
        signup_open = settings.OPEN_SIGNUP and not empty
        return Response(Me(person, organisations, settings.MAIL_ENABLED, signup_open, empty, settings.SSO_NAME))


class Token(serializers.Serializer):
    token = serializers.CharField(max_length=200)


class Newcomer(Token):
    email = serializers.EmailField(max_length=254, default="")
    name = serializers.CharField(max_length=100, default="", allow_blank=True)
    password = serializers.CharField(max_length=1000, default="")


class FirstOwner(Newcomer):
    organisation = serializers.CharField(max_length=100, default="", allow_blank=True)


class LoggingInView(OpenView):
    """Checks for forgery even with nobody logged in, or another site could log a visitor in as someone else."""

    authentication_classes = [LoginAuthentication]

    def admit(self, actor: Actor | None, method: str) -> None:
        LoginAuthentication().enforce_csrf(self.request)


class SetupView(LoggingInView):
    @extend_schema(request=FirstOwner, responses={204: None}, auth=[])
    def post(self, request: Request) -> Response:
        """Creates and logs in the first owner, with the token that the server prints until there is one."""
        login(request._request, create_first_owner(**checked(FirstOwner, request.data)))
        return Response(status=204)


class Welcome(Struct):
    organisation: str
    role: RoleName
    invited_by: str
    email: str | None


class WelcomeView(LoggingInView):
    @extend_schema(parameters=[Token], responses=Welcome, auth=[])
    def get(self, request: Request) -> Response:
        """What an invitation offers. Opening it doesn't use it up, since mail scanners follow links."""
        found = invitations.find_invitation(checked(Token, request.query_params)["token"])
        request.session[OPENED_INVITATION] = found.pk
        role = cast(RoleName, found.role)
        return Response(Welcome(found.organisation.name, role, found.invited_by.email, found.email or None))

    @extend_schema(request=Newcomer, responses=Membership, auth=[])
    def post(self, request: Request) -> Response:
        """Accepts an invitation as the person who is logged in, or else creates an account and logs it in."""
        values = checked(Newcomer, request.data)
        invitation, user = invitations.find_invitation(values.pop("token")), request.user
        if isinstance(user, User):
            invitations.accept(invitation, user)
        else:
            user = invitations.accept_as_newcomer(invitation, **values)
            login(request._request, user)
        return Response(show_membership(user.memberships.get(organisation=invitation.organisation)))
