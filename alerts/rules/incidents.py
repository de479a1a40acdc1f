"""Rules that speak of single runs, once each: a costly run, a finding, a person's answer overdue."""

from datetime import datetime, timedelta
from decimal import Decimal
from typing import Any, cast

from django.db.models import DurationField, Exists, ExpressionWrapper, F, OuterRef

from alerts.delivery.notices import MAX_ROWS, Notice, NoticeRow, counted, money, shortened
from alerts.delivery.outbox import raise_alert
from alerts.models import Reported, Rule
from alerts.rules.readings import Reading, traces_of
from insights.findings.models import Finding
from traces import sql
from traces.models import Ledger, Thread, Trace
from traces.records import PICO_PER_USD
from traces.summary import MAX_BIGINT

# An older run is history being imported or repriced, not news.
NEWS_FOR = timedelta(days=7)
MAX_RUNS_IN_DATA = 100


def report_costly_runs(rule: Rule, now: datetime) -> None:
    version = Ledger.version_of(cast(int, rule.project_id))
    if version == rule.version:
        return
    limit = int(Decimal(str(rule.threshold)) * PICO_PER_USD)
    costly = traces_of(rule).filter(
        version__gt=rule.version,
        cost__gte=min(limit, MAX_BIGINT),
        heard_at__gte=rule.armed_at,
        started_at__gt=now - NEWS_FOR,
    )
    rule.version = version
    if traces := _unreported(rule, list(costly.order_by("-cost").only("trace_id", "agent", "cost", "status"))):
        first = traces[0]
        title = f"{counted(len(traces), 'run')} cost {money(limit)} or more"
        running = " so far, and is still running" if first.status == "running" else ""
        text = f"A run of {first.agent} in {rule.project} cost {money(first.cost or 0)}{running}."
        _alert(rule, title, text, [(trace.trace_id.hex, trace.agent, money(trace.cost or 0)) for trace in traces])


def waiting(rule: Rule, now: datetime) -> Reading:
    """Reports each thread as it falls overdue, so that one abandoned thread doesn't hide the next."""
    threads = Thread.objects.filter(project=rule.project_id, status="interrupted")
    duration = ExpressionWrapper(F("duration_us") * timedelta(microseconds=1), DurationField())
    overdue = (
        traces_of(rule)
        .filter(id__in=threads.values("last_trace_number"))
        .filter(started_at__lte=now - timedelta(minutes=rule.minutes) - duration)
    )
    reported = Reported.objects.filter(rule=rule)
    reported.exclude(Exists(overdue.filter(trace_id=OuterRef("trace_id")))).delete()
    count, wait = overdue.count(), counted(rule.minutes, "minute")
    text = f"{counted(count, 'thread')} in {rule.project} {'has' if count == 1 else 'have'} waited for over {wait}."
    fresh = overdue.exclude(Exists(reported.filter(trace_id=OuterRef("trace_id"))))
    if traces := _unreported(rule, list(fresh.order_by("started_at").only("trace_id", "agent", "message"))):
        runs = [(trace.trace_id.hex, trace.agent, trace.message or "Waiting") for trace in traces]
        _alert(rule, f"{counted(len(traces), 'run')} left waiting for a person", text, runs)
    return Reading(count > 0, text, count)


def report_findings(project_id: int, findings: list[Finding], **_: Any) -> None:
    for rule in Rule.objects.filter(project=project_id, kind="finding", enabled=True):
        wanted = [
            finding
            for finding in findings
            if rule.agent in ("", finding.group.agent)
            and finding.group.kind in (rule.finding_kinds or [finding.group.kind])
        ]
        if wanted:
            runs = [(finding.trace_id, finding.group.agent, finding.message) for finding in wanted]
            text = f"{wanted[0].group.agent} in {rule.project}: {wanted[0].message}"
            _alert(rule, counted(len(wanted), "new finding"), text, runs)


def _unreported(rule: Rule, traces: list[Trace]) -> list[Trace]:
    known = Reported.objects.filter(rule=rule, trace_id__any=sql.array(trace.trace_id for trace in traces))
    ids = set(known.values_list("trace_id", flat=True)) if traces else set()
    fresh = [trace for trace in traces if trace.trace_id not in ids]
    Reported.objects.bulk_create(Reported(project_id=rule.project_id, rule=rule, trace_id=t.trace_id) for t in fresh)
    return fresh


def _alert(rule: Rule, title: str, text: str, runs: list[tuple[str, str, str]]) -> None:
    """`runs` holds a trace id, its agent and what to say of it."""
    page = rule.page("traces")
    rows = [NoticeRow(f"{agent} {run[:8]}", detail, f"{page}/{run}") for run, agent, detail in runs[:MAX_ROWS]]
    listed = [{"trace_id": run, "agent": agent, "detail": detail} for run, agent, detail in runs[:MAX_RUNS_IN_DATA]]
    data = {"rule_id": rule.pk, "rule": rule.name, "kind": rule.kind, "count": len(runs), "runs": listed}
    notice = Notice(
        "rule.fired", f"{rule.name}: {title}", text, f"{page}/{runs[0][0]}", [shortened("Runs", rows, len(runs))], data
    )
    raise_alert(rule, notice, may_storm=True)
