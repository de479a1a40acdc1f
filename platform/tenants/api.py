"""The base of every REST view."""

from contextlib import ExitStack
from typing import Any, cast

from django.core.exceptions import ValidationError as ModelError
from django.db import transaction
from django.http import HttpRequest
from django.http.response import HttpResponseBase
from msgspec import Struct
from rest_framework import serializers, views
from rest_framework.exceptions import MethodNotAllowed, NotAuthenticated, NotFound, PermissionDenied, ValidationError
from rest_framework.request import Request
from rest_framework.response import Response

from tenants.access import Actor, Need, access_organisation, access_project
from tenants.db import tenant
from tenants.models import MANAGERS, Member, Organisation, Project, User
from tenants.rest import faults

MAX_FAULTS = 20  # enough to mend a request, where a long bad list would give thousands


class Page[T](Struct):
    results: list[T]
    next: str | None = None


class Problem(Struct, omit_defaults=True):
    """Why a request was refused. `fields` maps each field at fault to its messages."""

    detail: str
    fields: dict[str, list[str]] = {}


class StrictForm(serializers.Serializer):
    """Refuses unknown fields: a misspelt one must not pass for a brake or a mask that is on."""

    def to_internal_value(self, data: Any) -> Any:
        if isinstance(data, dict) and (unknown := data.keys() - self.fields.keys()):
            raise ValidationError({min(unknown): [f"There is no such field. Choose from {', '.join(self.fields)}."]})
        return super().to_internal_value(data)


def checked(serializer: type[serializers.Serializer], data: Any, **options: Any) -> Any:
    """The valid values of a body or query string, or a 400 that names the fields at fault."""
    form = serializer(data=data, **options)
    form.is_valid(raise_exception=True)
    return form.validated_data


def handle_error(error: Exception, context: dict[str, Any]) -> Response | None:
    if isinstance(error, ModelError):
        error = ValidationError(serializers.as_serializer_error(error))
    response = views.exception_handler(error, context)
    if response is not None and isinstance(error, ValidationError):
        found = list(faults(error.detail))[:MAX_FAULTS]
        response.data = Problem(" ".join(f"{field}: {text}" if field else text for field, text in found))
        for field, text in found:
            if field:
                response.data.fields.setdefault(field, []).append(text)
    return response


class OpenView(views.APIView):
    """Asks for no login. Subclasses decide in `admit` who may pass."""

    transactions: ExitStack

    def admit(self, actor: Actor | None, method: str) -> None:
        """Raises to refuse the request."""

    def dispatch(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponseBase:
        with ExitStack() as self.transactions:
            return super().dispatch(request, *args, **kwargs)

    def initial(self, request: Request, *args: Any, **kwargs: Any) -> None:
        super().initial(request, *args, **kwargs)
        method = "GET" if request.method == "HEAD" else str(request.method)
        if method == "OPTIONS" or not hasattr(self, method.lower()):
            raise MethodNotAllowed(method)
        if "\0" in request.path:  # Postgres can't hold it, so nothing is named so
            raise NotFound
        if "HTTP_TRANSFER_ENCODING" in request.META:  # DRF takes a body with no length for an empty one
            request.META["CONTENT_LENGTH"] = str(len(request.body))
        self.admit(cast("Actor | None", request.user), method)

    def handle_exception(self, exc: Exception) -> Response:
        # DRF turns the error into a reply, so the transaction would otherwise commit half a change.
        if transaction.get_connection().in_atomic_block:
            transaction.set_rollback(True)
        return super().handle_exception(exc)

    def perform_content_negotiation(self, request: Request, force: bool = False) -> Any:
        # Errors are JSON whatever the client accepts: Prometheus and downloads ask for other types.
        return super().perform_content_negotiation(request, force=True)


class PersonView(OpenView):
    """For anyone who is logged in."""

    user: User

    def admit(self, actor: Actor | None, method: str) -> None:
        if actor is None:
            raise NotAuthenticated("Log in first.")
        if not isinstance(actor, User):
            raise PermissionDenied("An API key can't do this. Log in instead.")
        self.user = actor


class OrganisationView(OpenView):
    """For people in the organisation that the URL names. A method missing from `roles` is for owners and admins."""

    roles: dict[str, tuple[str, ...]] = {}
    member: Member
    organisation: Organisation

    def dispatch(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponseBase:
        self._slug = kwargs.pop("org")
        return super().dispatch(request, *args, **kwargs)

    def admit(self, actor: Actor | None, method: str) -> None:
        self.member = access_organisation(actor, self._slug, self.roles.get(method, MANAGERS))
        self.organisation = self.member.organisation


class ProjectView(OpenView):
    """Runs its handler inside `tenant()`. A method missing from `needs` needs `read` if it is GET, else `manage`.

    Handlers get the URL's arguments without `org` and `project`.
    """

    needs: dict[str, Need] = {}
    project: Project
    actor: Actor

    @classmethod
    def need(cls, method: str) -> Need:
        return cls.needs.get(method, "read" if method == "GET" else "manage")

    def dispatch(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponseBase:
        self._slugs = kwargs.pop("org"), kwargs.pop("project")
        return super().dispatch(request, *args, **kwargs)

    def admit(self, actor: Actor | None, method: str) -> None:
        self.project = access_project(actor, *self._slugs, self.need(method))
        self.actor = cast(Actor, actor)
        self.transactions.enter_context(tenant(self.project.pk))
