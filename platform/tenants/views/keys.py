"""A project's API keys."""

from datetime import datetime

from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema
from msgspec import Struct
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from tenants.actions.projects import create_key, revoke_key
from tenants.api import Page, ProjectView, checked
from tenants.models import ApiKey, Scope
from tenants.views.paging import NewestFirst, newest_first


class NewKey(serializers.Serializer):
    name = serializers.CharField(max_length=100, default="", allow_blank=True)
    scopes = serializers.ListField(child=serializers.ChoiceField(Scope.values))


class Key(Struct):
    """`secret` is given once, on creation."""

    id: int
    name: str
    prefix: str
    scopes: list[str]
    created_by: str
    created_at: datetime
    last_used_at: datetime | None
    secret: str | None


def _show(key: ApiKey, secret: str | None = None) -> Key:
    return Key(key.pk, key.name, key.prefix, key.scopes, key.created_by, key.created_at, key.last_used_at, secret)


class KeysView(ProjectView):
    needs = {"GET": "manage"}

    @extend_schema(parameters=[NewestFirst], responses=Page[Key])
    def get(self, request: Request) -> Response:
        return newest_first(request, self.project.keys.all(), _show)

    @extend_schema(request=NewKey, responses={201: Key})
    def post(self, request: Request) -> Response:
        """A key can only create keys with scopes that it has itself."""
        key, secret = create_key(self.project, **checked(NewKey, request.data), actor=self.actor)
        return Response(_show(key, secret), status=201)


class OneKeyView(ProjectView):
    @extend_schema(responses={204: None})
    def delete(self, request: Request, id: int) -> Response:
        """The key stops working within five seconds, on open sockets too."""
        revoke_key(get_object_or_404(self.project.keys, pk=id), actor=self.actor)
        return Response(status=204)
