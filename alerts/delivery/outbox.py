"""Records alerts and their messages in the caller's transaction, so that they commit with what caused them."""

import logging
from datetime import timedelta

import msgspec
from celery import signature
from django.conf import settings
from django.db import transaction
from django.utils import timezone

from alerts.delivery.notices import Notice, NoticeRow, counted, shortened
from alerts.models import Alert, Budget, Channel, Message, Rule, Source
from tenants.db import maintenance
from tenants.models import MANAGERS, Member
from traces import live

log = logging.getLogger(__name__)

# A source may send this many alerts in a window. Further ones wait, and leave as one digest.
BURST = 3
STORM_WINDOW = timedelta(minutes=10)
# A digest's webhook carries the data of this many of its alerts.
MAX_DIGEST_DATA = 100


def raise_alert(source: Budget | Rule, notice: Notice, *, may_storm: bool) -> None:
    """`may_storm` is for a source with no bound of its own on how often it speaks."""
    origin = {"budget" if isinstance(source, Budget) else "rule": source}
    alert = Alert(**source.owner, **origin, notice=msgspec.to_builtins(notice))
    if may_storm:
        recent = Alert.objects.filter(**origin, created_at__gt=timezone.now() - STORM_WINDOW)
        # Alerts that were held count too, so that a storm which goes on yields only digests.
        if len(recent.values("id")[:BURST]) == BURST:
            alert.handling = "held"
    alert.save()
    owner = str(source.project or source.organisation)
    transaction.on_commit(lambda: log.warning("Alert for %s: %r", owner, notice.title))
    if alert.handling != "held":
        enqueue(alert, source.emails, source.channels)
    announce(alert)


def enqueue(alert: Alert, emails: list[str] | None, channel_ids: list[int]) -> None:
    if emails is None:
        managers = Member.objects.filter(organisation_id=alert.organisation_id, role__in=MANAGERS, user__is_active=True)
        emails = list(managers.order_by("id").values_list("user__email", flat=True))
    state = "pending" if settings.MAIL_ENABLED else "mail_off"
    messages = [Message(**alert.owner, alert=alert, kind="email", recipient=email, state=state) for email in emails]
    messages += [
        Message(**alert.owner, alert=alert, kind=channel.kind, recipient=channel.name, channel=channel)
        for channel in Channel.objects.filter(organisation_id=alert.organisation_id, id__in=channel_ids)
    ]
    Message.objects.bulk_create(messages)
    wake_courier()


def wake_courier() -> None:
    # If the broker is down, the task's next periodic run finds the messages.
    transaction.on_commit(lambda: signature("alerts.tasks.deliver").delay(), robust=True)


def announce(alert: Alert) -> None:
    projects = [alert.project_id] if alert.project_id else alert.organisation.projects.values_list("id", flat=True)
    for project_id in projects:
        live.announce(project_id, "alerts")


def send_digests() -> None:
    """Turns each source's held alerts into one, once the oldest has waited for half a window."""
    with maintenance():
        held = Alert.objects.filter(handling="held")
        ripe = held.filter(created_at__lte=timezone.now() - STORM_WINDOW / 2).values_list("budget", "rule").distinct()
        for budget_id, rule_id in ripe:
            rows = held.filter(budget=budget_id, rule=rule_id).select_related("budget", "rule").order_by("-id")
            if alerts := list(rows.select_for_update(skip_locked=True, of=["self"])):
                Alert.objects.filter(id__in=[alert.id for alert in alerts]).update(handling="digested")
                if source := alerts[0].budget or alerts[0].rule:
                    _send_digest(source, alerts)


def _send_digest(source: Source, alerts: list[Alert]) -> None:
    notices = [alert.read() for alert in alerts]
    rows = [
        NoticeRow(notice.title, f"{alert.created_at:%H:%M} UTC", notice.path)
        for alert, notice in zip(alerts, notices, strict=True)
    ]
    notice = Notice(
        "digest",
        f"{counted(len(alerts), 'more alert')} from {source.name}",
        f"These came too fast to send one by one. The latest says: {notices[0].text}",
        source.page("alerts"),
        [shortened("Newest first", rows, len(rows))],
        {"count": len(alerts), "alerts": [{"type": each.kind, **each.data} for each in notices[:MAX_DIGEST_DATA]]},
    )
    digest = Alert.objects.create(
        **source.owner, budget=alerts[0].budget, rule=alerts[0].rule, notice=msgspec.to_builtins(notice)
    )
    enqueue(digest, source.emails, source.channels)
    announce(digest)
