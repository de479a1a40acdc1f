"""Organisations, their projects and their audit log."""

from datetime import datetime
from typing import Any

from django.db.models import Q
from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema
from msgspec import Struct
from rest_framework import serializers
from rest_framework.exceptions import PermissionDenied
from rest_framework.request import Request
from rest_framework.response import Response

from tenants.actions.accounts import may_create_organisation
from tenants.actions.projects import change_settings, create_organisation, create_project, delete_tenant
from tenants.api import OrganisationView, Page, PersonView, checked
from tenants.models import AuditEntry, Role
from tenants.views.account import Membership, ProjectName, show_membership, show_project
from tenants.views.paging import NewestFirst, newest_first


class Rename(serializers.Serializer):
    name = serializers.CharField(max_length=100)


class NewTenant(serializers.Serializer):
    slug = serializers.CharField(max_length=50, help_text="Its name in addresses. It can't be changed.")
    name = serializers.CharField(max_length=100, default="", allow_blank=True)


class OrganisationsView(PersonView):
    @extend_schema(request=NewTenant, responses={201: Membership})
    def post(self, request: Request) -> Response:
        """Creates an organisation that you own."""
        if not may_create_organisation(self.user):
            raise PermissionDenied("Only the operator and owners can create organisations on this server.")
        organisation = create_organisation(**checked(NewTenant, request.data), owner=self.user)
        return Response(show_membership(organisation.members.get()), status=201)


class OneOrganisationView(OrganisationView):
    roles = {"DELETE": (Role.OWNER,)}

    @extend_schema(request=Rename, responses=Membership)
    def patch(self, request: Request) -> Response:
        change_settings(self.organisation, checked(Rename, request.data), actor=self.member.user)
        return Response(show_membership(self.member))

    @extend_schema(responses={204: None})
    def delete(self, request: Request) -> Response:
        """Erases the organisation with all its projects. For owners."""
        delete_tenant(self.organisation, actor=self.member.user)
        return Response(status=204)


class ProjectsView(OrganisationView):
    @extend_schema(request=NewTenant, responses={201: ProjectName})
    def post(self, request: Request) -> Response:
        project = create_project(self.organisation.slug, **checked(NewTenant, request.data), actor=self.member.user)
        return Response(show_project(project), status=201)


class OneProjectView(OrganisationView):
    @extend_schema(request=Rename, responses=ProjectName)
    def patch(self, request: Request, slug: str) -> Response:
        project = get_object_or_404(self.organisation.projects, slug=slug)
        change_settings(project, checked(Rename, request.data), actor=self.member.user)
        return Response(show_project(project))

    @extend_schema(responses={204: None})
    def delete(self, request: Request, slug: str) -> Response:
        """Erases the project with everything in it."""
        delete_tenant(get_object_or_404(self.organisation.projects, slug=slug), actor=self.member.user)
        return Response(status=204)


class AuditQuery(NewestFirst):
    project = serializers.CharField(required=False, help_text="A project's slug.")
    q = serializers.CharField(required=False, help_text="Text in the actor, action or target.")


class AuditRow(Struct):
    id: int
    at: datetime
    actor: str
    action: str
    project: str | None
    target: str
    details: dict[str, Any]


def _show_entry(entry: AuditEntry) -> AuditRow:
    return AuditRow(entry.pk, entry.at, entry.actor, entry.action, entry.project or None, entry.target, entry.details)


class AuditView(OrganisationView):
    @extend_schema(parameters=[AuditQuery], responses=Page[AuditRow])
    def get(self, request: Request) -> Response:
        """Who changed, exported, stopped or deleted what. For owners and admins."""
        query, entries = checked(AuditQuery, request.query_params), self.organisation.audit_entries.all()
        if "project" in query:
            entries = entries.filter(project=query["project"])
        if text := query.get("q"):
            entries = entries.filter(Q(actor__icontains=text) | Q(action__icontains=text) | Q(target__icontains=text))
        return newest_first(request, entries, _show_entry)
