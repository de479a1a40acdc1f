"""Channels, the history of alerts, and the test button."""

from datetime import datetime, timedelta
from typing import Any, Literal
from urllib.parse import urlsplit

import msgspec
from django.conf import settings
from django.db.models import Prefetch
from django.utils import timezone
from drf_spectacular.utils import extend_schema
from msgspec import Struct
from rest_framework import serializers
from rest_framework.exceptions import Throttled, ValidationError
from rest_framework.request import Request
from rest_framework.response import Response

from alerts.delivery import outbox
from alerts.delivery.errors import DeliveryError
from alerts.delivery.notices import Notice, NoticeList
from alerts.models import Alert, Budget, Channel, Message, Rule
from alerts.views import RecipientsForm, ScopeForm, SharedView
from tenants import audit
from tenants.api import Page, checked
from tenants.db import maintenance
from traces.api.queries import PageQuery
lazy from alerts.delivery import guard  # brings in httpx

# The test button must not become a way to flood someone's mailbox.
MAX_TESTS_A_MINUTE = 10


class ChannelForm(ScopeForm):
    name = serializers.CharField(max_length=100)
    kind = serializers.ChoiceField(["slack", "webhook"])
    url = serializers.CharField(max_length=2000)

    def validate_url(self, url: str) -> str:
        try:
            return str(guard.parse(url))
        except DeliveryError as error:
            raise ValidationError(str(error)) from error


class AlertChannel(Struct):
    """The URL is as good as a password, so only its host is shown. A webhook's `secret` is shown once."""

    id: int
    name: str
    kind: str
    scope: str
    host: str
    secret: str | None


def _channel(row: Channel, secret: str | None = None) -> AlertChannel:
    return AlertChannel(row.pk, row.name, row.kind, row.scope, urlsplit(row.url).hostname or "", secret)


class ChannelList(SharedView[Channel]):
    model = Channel

    @extend_schema(parameters=[PageQuery], responses=Page[AlertChannel])
    def get(self, request: Request) -> Response:
        return self.page(request, Channel.reaching(self.project.pk), lambda rows: [_channel(row) for row in rows])

    @extend_schema(request=ChannelForm, responses={201: AlertChannel})
    def post(self, request: Request) -> Response:
        fields = checked(ChannelForm, request.data)
        row = Channel.objects.create(**self.owner(fields.pop("scope")), **fields)
        self.changed("created", row.name)
        return Response(_channel(row, row.secret if row.kind == "webhook" else None), 201)


class ChannelDetail(SharedView[Channel]):
    model = Channel

    @extend_schema(responses={204: None})
    def delete(self, request: Request, id: int) -> Response:
        row = self.row(id)
        with maintenance():  # a shared channel may serve other projects
            for model in (Budget, Rule):
                users = model.objects.filter(organisation_id=row.organisation_id, channels__contains=[id])
                for user in users.select_for_update(no_key=True):
                    user.channels = [other for other in user.channels if other != id]
                    user.save(update_fields=["channels"])
            row.delete()
        self.changed("deleted", row.name)
        return Response(status=204)


class SendAttempt(Struct):
    at: datetime
    error: str | None


class AlertMessage(Struct):
    id: str
    kind: str
    recipient: str
    state: Literal["pending", "delivered", "failed", "mail_off"]
    next_attempt_at: datetime | None
    attempts: list[SendAttempt]


class PastAlert(Struct):
    id: int
    kind: str
    title: str
    text: str
    path: str
    lists: list[NoticeList]
    data: dict[str, Any]
    budget_id: int | None
    rule_id: int | None
    handling: Literal["sent", "held", "digested"]
    created_at: datetime
    messages: list[AlertMessage]


def _alert(row: Alert) -> PastAlert:
    facts = {name: getattr(row, name) for name in ("id", "budget_id", "rule_id", "handling", "created_at")}
    messages = [
        {
            **{name: getattr(message, name) for name in ("kind", "recipient", "state", "attempts")},
            "id": message.id.hex,
            "next_attempt_at": message.due_at if message.state == "pending" else None,
        }
        for message in row.messages.all()
    ]
    return msgspec.convert(row.notice | facts | {"messages": messages}, PastAlert)


class AlertList(SharedView[Alert]):
    model = Alert

    @extend_schema(parameters=[PageQuery], responses=Page[PastAlert])
    def get(self, request: Request) -> Response:
        rows = self.rows().prefetch_related(Prefetch("messages", Message.objects.order_by("kind", "recipient")))
        return self.page(request, rows, lambda rows: [_alert(row) for row in rows])


class AlertDetail(SharedView[Alert]):
    model = Alert

    @extend_schema(responses=PastAlert)
    def get(self, request: Request, id: int) -> Response:
        return Response(_alert(self.row(id)))


class AlertRetry(SharedView[Alert]):
    model = Alert

    @extend_schema(request=None, responses=PastAlert)
    def post(self, request: Request, id: int) -> Response:
        """Sends an alert's failed messages again, and those that had no mail server if there now is one."""
        row = self.row(id)
        if row.notice["kind"] == "test":
            raise ValidationError("Send a new test instead.")
        unsent = row.messages.filter(state__in=["failed", "mail_off"] if settings.MAIL_ENABLED else ["failed"])
        unsent.update(state="pending", queued_at=timezone.now(), due_at=timezone.now())
        outbox.wake_courier()
        self.changed("retried", row.notice["title"])
        return Response(_alert(row))


class AlertTest(SharedView[Alert]):
    model = Alert

    @extend_schema(request=RecipientsForm, responses={202: PastAlert})
    def post(self, request: Request) -> Response:
        """Sends a test the way a real alert goes, but tries only once. Read the result from the alert."""
        fields = checked(RecipientsForm, request.data)
        self.check_channels(fields["channels"], "project")
        recent = self.rows().filter(notice__kind="test", created_at__gt=timezone.now() - timedelta(minutes=1))
        if recent.count() >= MAX_TESTS_A_MINUTE:
            raise Throttled(wait=60)
        row = Alert(organisation_id=self.project.organisation_id, project=self.project)
        text = f"{audit.name_of(self.actor)} sent this from {self.project} to check that alerts arrive."
        row.notice = msgspec.to_builtins(Notice("test", "Test alert", text, row.page("alerts")))
        row.save()
        outbox.enqueue(row, fields["emails"], fields["channels"])
        self.changed("tested", "test", **fields)
        return Response(_alert(row), 202)
