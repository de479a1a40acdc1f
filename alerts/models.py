"""No foreign key here has a constraint, so that erasing a project can empty the tables in any order."""

import base64
import secrets
import uuid
from datetime import datetime
from decimal import Decimal
from typing import Self

import msgspec
from django.db import models
from django.db.models import Q
from django.utils import timezone

from alerts.budgets.periods import Period, period_at
from alerts.delivery.notices import Notice
from tenants.models import Organisation, Project, TenantModel
from traces.records import Limits

SECRET_PREFIX = "whsec_"


def new_secret() -> str:
    return SECRET_PREFIX + base64.b64encode(secrets.token_bytes(32)).decode()


class Shareable(models.Model):
    """A row of one project or, with no project, of a whole organisation. Row security knows both."""

    organisation = models.ForeignKey(Organisation, models.DO_NOTHING, db_constraint=False, related_name="+")
    project = models.ForeignKey(
        Project, models.DO_NOTHING, db_constraint=False, db_index=False, null=True, related_name="+"
    )

    class Meta:
        abstract = True

    @classmethod
    def reaching(cls, project_id: int) -> models.QuerySet[Self]:
        """The project's own rows, and those that its organisation shares."""
        organisation = Project.objects.filter(pk=project_id).values("organisation")[:1]
        return cls._default_manager.filter(Q(project=project_id) | Q(project=None), organisation=organisation)

    @property
    def owner(self) -> dict[str, object]:
        """For making a row that belongs where this one does."""
        return {"organisation_id": self.organisation_id, "project_id": self.project_id}

    def page(self, name: str) -> str:
        """The address of a page in the app. Any project's pages show what the organisation shares."""
        project = self.project or self.organisation.projects.order_by("id").first()
        return f"/p/{project}/{name}" if project else "/"

    @property
    def scope(self) -> str:
        return "project" if self.project_id else "organisation"


class Source(Shareable):
    """Something that raises alerts, and whom they go to."""

    name = models.TextField()
    emails = models.JSONField(null=True)  # None: the owners and admins at the time of the alert
    channels = models.JSONField(default=list)  # ids
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        abstract = True


class Budget(Source):
    limit = models.DecimalField(max_digits=40, decimal_places=0)  # picodollars, of which a bigint holds too few
    period = models.TextField()
    timezone = models.TextField()
    thresholds = models.JSONField()  # rising percentages of the limit
    enforce = models.BooleanField()
    warn_projected = models.BooleanField()
    agent = models.TextField()  # "" for every agent
    model = models.TextField()  # "" for every model
    per_user = models.BooleanField()

    def period_at(self, moment: datetime) -> Period:
        return period_at(moment, self.period, self.timezone)

    def threshold_reached(self, cost: int | Decimal) -> int:
        return max((percent for percent in self.thresholds if int(cost) * 100 >= int(self.limit) * percent), default=0)

    def projects(self) -> list[Project]:
        return [self.project] if self.project else list(self.organisation.projects.order_by("id"))


class Spend(Shareable):
    """What one subject spent under a budget in one period, and what has been said about it."""

    budget = models.ForeignKey(Budget, models.CASCADE, db_constraint=False, db_index=False)
    start = models.DateTimeField()
    end = models.DateTimeField()
    user_id = models.TextField()  # "" unless the budget is per user
    cost = models.DecimalField(max_digits=40, decimal_places=0)
    unpriced_calls = models.BigIntegerField()
    used_up = models.BooleanField(db_default=False)
    alerted = models.IntegerField(db_default=0)  # the highest threshold announced
    projection_alerted = models.BooleanField(db_default=False)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["budget", "user_id", "start"], name="spend_subject")]
        indexes = [models.Index(fields=["budget", "end"], condition=Q(used_up=True), name="spend_used_up")]  # the brake

    @classmethod
    def current(cls) -> models.QuerySet[Self]:
        now = timezone.now()
        return cls.objects.filter(start__lte=now, end__gt=now)


class Rule(Source):
    kind = models.TextField()
    threshold = models.FloatField(null=True)  # percent, milliseconds or dollars, by kind
    minutes = models.IntegerField()  # the window, or how long a wait or a silence may last
    min_count = models.IntegerField()
    agent = models.TextField()
    node = models.TextField()
    model = models.TextField()
    finding_kinds = models.JSONField()
    enabled = models.BooleanField()

    armed_at = models.DateTimeField(default=timezone.now)  # nothing older is reported
    check_at = models.DateTimeField(null=True)  # None for a rule that is told, and need not look
    firing_since = models.DateTimeField(null=True)
    clear_since = models.DateTimeField(null=True)
    reading = models.TextField(default="")  # what the last check saw
    version = models.BigIntegerField(default=0)  # of the project, up to which runs have been looked at

    class Meta:
        indexes = [models.Index(fields=["check_at"], condition=Q(enabled=True), name="rule_due")]


class Reported(TenantModel):
    """A run that a rule has already spoken of."""

    rule = models.ForeignKey(Rule, models.CASCADE, db_constraint=False, db_index=False)
    trace_id = models.UUIDField()
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["rule", "trace_id"], name="reported_once")]


class Channel(Shareable):
    name = models.TextField()
    kind = models.TextField()  # slack or webhook
    url = models.TextField()
    secret = models.TextField(default=new_secret)


class Alert(Shareable):
    budget = models.ForeignKey(Budget, models.SET_NULL, db_constraint=False, null=True)
    rule = models.ForeignKey(Rule, models.SET_NULL, db_constraint=False, null=True)
    notice = models.JSONField()
    # "sent": put in the outbox. "held": waiting for a digest. "digested": sent as part of one.
    handling = models.TextField(default="sent")
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        indexes = [models.Index(fields=["created_at"], condition=Q(handling="held"), name="alert_held")]

    def read(self) -> Notice:
        return msgspec.convert(self.notice, Notice)


class Message(Shareable):
    """The outbox: one alert on its way to one address or channel."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)  # the same in every attempt
    alert = models.ForeignKey(Alert, models.CASCADE, db_constraint=False, related_name="messages")
    kind = models.TextField()  # email, slack or webhook
    recipient = models.TextField()  # the address, or the channel's name
    channel = models.ForeignKey(Channel, models.SET_NULL, db_constraint=False, null=True)
    state = models.TextField(default="pending")  # then delivered or failed; mail_off if there is no mail server
    queued_at = models.DateTimeField(default=timezone.now)
    due_at = models.DateTimeField(default=timezone.now)
    attempts = models.JSONField(default=list)  # of {"at", "error"}

    class Meta:
        indexes = [models.Index(fields=["due_at"], condition=Q(state="pending"), name="message_due")]


class StopOrder(TenantModel):
    trace_id = models.TextField()
    ordered_by = models.TextField()
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "trace_id"], name="stop_order_trace")]


class RunLimit(TenantModel):
    """What one run of an agent may use, as set in the app."""

    agent = models.TextField()
    limits = models.JSONField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "agent"], name="run_limit_agent")]

    def read(self) -> Limits:
        return msgspec.convert(self.limits, Limits)
