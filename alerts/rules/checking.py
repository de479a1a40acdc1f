"""Checks the rules that are due, and moves them between quiet and firing."""

import logging
import time
from datetime import datetime, timedelta

from django.utils import timezone

from alerts.delivery.notices import Notice
from alerts.delivery.outbox import raise_alert
from alerts.models import Rule
from alerts.rules import incidents, readings
from tenants.db import maintenance, tenant

log = logging.getLogger(__name__)

LEVELS = {
    "error_rate": readings.error_rate,
    "latency": readings.latency,
    "silence": readings.silence,
    "waiting": incidents.waiting,
}
LEVEL_EVERY = timedelta(seconds=10)
# A rule resolves after it has stayed clear for its own window, or for this long if that is shorter.
MAX_SETTLING = timedelta(minutes=10)
# Then the worker goes back to digesting, and the rest wait for the next round.
ROUND_S = 1


def check_due() -> None:
    deadline = time.monotonic() + ROUND_S
    due = Rule.objects.filter(enabled=True, check_at__lte=timezone.now())
    with maintenance():
        rules = list(due.order_by("check_at").values_list("id", "project"))
    for rule_id, project_id in rules:
        if time.monotonic() > deadline:
            return
        try:
            with tenant(project_id):
                if rule := due.select_for_update(skip_locked=True, no_key=True).filter(id=rule_id).first():
                    check(rule, timezone.now())
        except Exception:  # one tenant's rule must not silence the others'
            log.exception("Could not check rule %s", rule_id)


def check(rule: Rule, now: datetime) -> None:
    if rule.kind == "run_cost":
        incidents.report_costly_runs(rule, now)
        rule.check_at = now
    else:
        _follow(rule, LEVELS[rule.kind](rule, now), now)
        rule.check_at = now + LEVEL_EVERY
    rule.save()


def _follow(rule: Rule, reading: readings.Reading, now: datetime) -> None:
    rule.reading = reading.text
    if reading.breached:
        if rule.firing_since is None and rule.kind != "waiting":  # which reports each thread by itself
            _alert(rule, "fired", f"Firing: {rule.name}", reading)
        rule.firing_since, rule.clear_since = rule.firing_since or now, None
    elif rule.firing_since:
        rule.clear_since = rule.clear_since or now
        if now - rule.clear_since >= min(timedelta(minutes=rule.minutes), MAX_SETTLING):
            rule.firing_since = rule.clear_since = None
            _alert(rule, "resolved", f"Resolved: {rule.name}", reading)


def _alert(rule: Rule, event: str, title: str, reading: readings.Reading) -> None:
    data = {
        "rule_id": rule.pk,
        "rule": rule.name,
        "kind": rule.kind,
        "value": reading.value,
        "threshold": rule.threshold,
    }
    notice = Notice(
        f"rule.{event}", f"{title} in {rule.project}", reading.text, rule.page("alerts?tab=rules"), data=data
    )
    raise_alert(rule, notice, may_storm=True)
