"""A project's data settings, and orders to erase."""

from datetime import datetime
from typing import Any, Literal

import msgspec
from django.db import transaction
from drf_spectacular.utils import extend_schema
from msgspec import Struct
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from operations import tasks
from operations.erasure.subjects import order_for_trace, order_for_user
from operations.models import Erasure
from tenants.actions.projects import change_settings
from tenants.api import Page, ProjectView, StrictForm, checked
from tenants.models import Project
from tenants.views.paging import NewestFirst, newest_first
from traces.masks import Masker
from traces.masks.rules import custom_rule

MAX_RETENTION_DAYS = 36_500
MAX_PATTERNS = 30  # each is one more pass over every text
MAX_PATTERN_LENGTH = 1000


class DataSettings(Struct):
    """The last two are quotas, which only the operator changes."""

    retention_days: int | None
    store_content: bool
    mask_credentials: bool
    mask_emails: bool
    mask_cards: bool
    mask_patterns: list[str]
    max_spans_per_minute: int | None
    max_backlog_mb: int


class Masks(StrictForm):
    mask_credentials = serializers.BooleanField(required=False)
    mask_emails = serializers.BooleanField(required=False)
    mask_cards = serializers.BooleanField(required=False)
    mask_patterns = serializers.ListField(
        child=serializers.CharField(max_length=MAX_PATTERN_LENGTH),
        max_length=MAX_PATTERNS,
        required=False,
        help_text="Regular expressions in RE2's syntax.",
    )

    def validate_mask_patterns(self, patterns: list[str]) -> list[str]:
        for pattern in patterns:
            try:
                custom_rule(pattern)
            except ValueError as error:
                raise serializers.ValidationError(f"{pattern[:60]} – {error}") from error
        return patterns


class DataChoices(Masks):
    retention_days = serializers.IntegerField(
        min_value=1, max_value=MAX_RETENTION_DAYS, allow_null=True, required=False, help_text="Null keeps everything."
    )
    store_content = serializers.BooleanField(required=False)


class DataView(ProjectView):
    needs = {"GET": "manage"}  # custom patterns may spell out the very names that they hide

    @extend_schema(responses=DataSettings)
    def get(self, request: Request) -> Response:
        return Response(msgspec.convert(Project.objects.get(pk=self.project.pk), DataSettings, from_attributes=True))

    @extend_schema(request=DataChoices, responses=DataSettings)
    def patch(self, request: Request) -> Response:
        """Masking applies to what arrives from two seconds on. Retention applies to stored traces too, at once."""
        project = Project.objects.get(pk=self.project.pk)
        change_settings(project, checked(DataChoices, request.data), actor=self.actor)
        transaction.on_commit(lambda: tasks.expire.delay(project.pk), robust=True)
        return self.get(request)


class Trial(Masks):
    text = serializers.CharField(max_length=20_000, allow_blank=True, trim_whitespace=False)


class MaskedText(Struct):
    text: str


class PreviewView(ProjectView):
    @extend_schema(request=Trial, responses=MaskedText)
    def post(self, request: Request) -> Response:
        """Masks a text with the project's settings, or with those given. Nothing is stored."""
        values, project = checked(Trial, request.data), Project.objects.get(pk=self.project.pk)
        text = values.pop("text")
        vars(project).update(values)
        return Response(MaskedText(Masker(project).text(text)))


class NewErasure(serializers.Serializer):
    trace_id = serializers.UUIDField(required=False)
    user_id = serializers.CharField(required=False, max_length=10_000, trim_whitespace=False)

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        if len(attrs) != 1:
            raise serializers.ValidationError("Give either trace_id or user_id.")
        return attrs


class ErasureOrder(Struct):
    """A user's id is forgotten too: `subject` is null once `done_at` is set."""

    id: int
    kind: Literal["trace", "user"]
    subject: str | None
    traces: int
    ordered_by: str
    ordered_at: datetime
    done_at: datetime | None


def _show(erasure: Erasure) -> ErasureOrder:
    return msgspec.convert(erasure, ErasureOrder, from_attributes=True)


class ErasuresView(ProjectView):
    needs = {"GET": "manage"}

    @extend_schema(parameters=[NewestFirst], responses=Page[ErasureOrder])
    def get(self, request: Request) -> Response:
        return newest_first(request, Erasure.objects.filter(project=self.project), _show)

    @extend_schema(request=NewErasure, responses={202: ErasureOrder})
    def post(self, request: Request) -> Response:
        """Erases a trace, or every trace of an end user. A client that sends them again doesn't bring them back."""
        values = checked(NewErasure, request.data)
        order = order_for_trace if "trace_id" in values else order_for_user
        erasure = order(self.project, *values.values(), actor=self.actor)
        transaction.on_commit(tasks.erase.delay, robust=True)
        return Response(_show(erasure), status=202)
