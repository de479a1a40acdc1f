"""What the views of budgets, rules and channels have in common."""

from collections.abc import Callable
from decimal import Decimal
from typing import Any

import msgspec
from django.db.models import QuerySet
from msgspec import Struct
from rest_framework import serializers
from rest_framework.exceptions import NotFound, PermissionDenied, ValidationError
from rest_framework.request import Request
from rest_framework.response import Response

from alerts.models import Channel, Shareable
from tenants import audit
from tenants.api import Page, ProjectView, StrictForm, checked
from tenants.models import MANAGERS, Member, User
from traces import live
from traces.api import paging
from traces.api.queries import PageQuery
from traces.text import MAX_LABEL

# Each budget and rule costs work as spans arrive. A project with more wants per-user budgets instead.
MAX_PER_OWNER = 200
MAX_RECIPIENTS = 20


class ScopeForm(StrictForm):
    scope = serializers.ChoiceField(["project", "organisation"], default="project")


class Dollars(serializers.DecimalField):
    default_error_messages = {"invalid": "Give an amount in dollars, such as 12.50."}

    def __init__(self, **options: Any) -> None:
        super().__init__(None, None, min_value=Decimal("1e-9"), max_value=Decimal("1e12"), **options)


class OptionalName(serializers.CharField):
    """An agent, node or model. Empty or null means any."""

    def __init__(self) -> None:
        super().__init__(max_length=MAX_LABEL, allow_blank=True, allow_null=True, default="")

    def run_validation(self, data: Any = serializers.empty) -> str:
        return super().run_validation(data) or ""


class RecipientsForm(StrictForm):
    emails = serializers.ListField(
        child=serializers.EmailField(max_length=254),
        max_length=MAX_RECIPIENTS,
        allow_null=True,
        default=None,
        help_text="Null means the organisation's owners and admins.",
    )
    channels = serializers.ListField(
        child=serializers.IntegerField(min_value=1, max_value=2**62), max_length=MAX_RECIPIENTS, default=list
    )

    def validate_emails(self, emails: list[str] | None) -> list[str] | None:
        return emails and list({email.lower(): email for email in emails}.values())


class SharedView[Row: Shareable](ProjectView):
    """What an organisation shares speaks of other projects too, so only its owners and admins see it."""

    model: type[Row]

    def leads_organisation(self) -> bool:
        managers = Member.objects.filter(organisation_id=self.project.organisation_id, role__in=MANAGERS)
        return isinstance(self.actor, User) and managers.filter(user=self.actor).exists()

    def rows(self) -> QuerySet[Row]:
        rows = self.model.reaching(self.project.pk)
        return rows if self.leads_organisation() else rows.filter(project=self.project)

    def row(self, id: int, *, lock: bool = False) -> Row:
        rows = self.rows().select_for_update(no_key=True) if lock else self.rows()
        found = rows.filter(pk=id).first()
        if found is None:
            raise NotFound(f"No such {self.model._meta.model_name}.")
        return found

    def page(self, request: Request, rows: QuerySet[Row], show: Callable[[list[Row]], list[Any]]) -> Response:
        """Newest first."""
        found, more = paging.page(request, checked(PageQuery, request.query_params), rows, "-id", "id")
        return Response(Page(show(found), more))

    def owner(self, scope: str) -> dict[str, Any]:
        """The owner of a new row, if the actor may make one there and there is room."""
        if scope == "organisation" and not self.leads_organisation():
            raise PermissionDenied("Only a logged-in owner or admin can act for the whole organisation.")
        owner = {
            "organisation_id": self.project.organisation_id,
            "project": self.project if scope == "project" else None,
        }
        if self.model._default_manager.filter(**owner).count() >= MAX_PER_OWNER:
            raise ValidationError(f"This {scope} has {MAX_PER_OWNER} {self.model._meta.model_name}s, the most allowed.")
        return owner

    def check_channels(self, ids: list[int], scope: str) -> None:
        usable = Channel.reaching(self.project.pk)
        if scope == "organisation":
            usable = usable.filter(project=None)
        if missing := set(ids) - set(usable.filter(id__in=ids).values_list("id", flat=True)):
            raise ValidationError({"channels": f"This {scope} has no channel {min(missing)}."})

    def amended(self, form: type[StrictForm], current: Struct, request: Request) -> Any:
        """Checks a PATCH together with the fields that it leaves alone. It may repeat those that are read-only."""
        if not isinstance(request.data, dict):
            raise ValidationError("Send a JSON object.")
        values = msgspec.structs.asdict(current)
        read_only = values.keys() - form().fields.keys()
        return checked(form, {name: value for name, value in (values | request.data).items() if name not in read_only})

    def changed(self, action: str, name: str, **details: Any) -> None:
        audit.record(self.actor, f"{self.model._meta.model_name}.{action}", self.project, name, **details)
        live.announce(self.project.pk, "alerts")
