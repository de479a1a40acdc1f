"""Keeps what the rules observed, and lets people mute and resolve it."""

from collections.abc import Sequence
from datetime import datetime

from django.utils import timezone

from insights.findings.case import Observation
from insights.findings.models import Finding, FindingGroup, State
from insights.findings.rules.silence import is_disproved
from insights.findings.signals import findings_raised
from tenants import audit
from tenants.access import Actor
from tenants.models import Project
from traces import sql
from traces.clock import microseconds, moment
from traces.live import announce
from traces.runs import Run
from traces.summary import MAX_BIGINT

TOPIC = "findings"
MAX_PER_RUN = 25  # a run that calls a thousand invented tools has one problem, not a thousand

_REVISED = ["group_id", "span_id", "message", "began_at", "cost"]


def cost_since(run: Run, began_at: datetime) -> int | None:
    began_us = microseconds(began_at)
    costs = [span.cost for span in run.spans if span.counted and (span.report.ended_us or 0) > began_us]
    known = [cost for cost in costs if cost is not None]
    return min(sum(known), MAX_BIGINT) if known or not costs else None


def keep(project_id: int, examined: Sequence[tuple[Run, list[Observation]]]) -> None:
    """A finding outlives its cause: a node that was stuck for an hour still was, once it ends.

    The caller holds `traces.search.lock`, so no other worker raises the same finding or deletes its trace.
    """
    groups = _groups(project_id, examined)
    runs = {run.trace.id: run for run, _ in examined}
    held = Finding.objects.filter(project_id=project_id, run__id__any=sql.array(runs))
    findings = {(finding.run_id, finding.kind, finding.subject): finding for finding in held}
    before = {finding.pk: _revision(finding) for finding in findings.values()}
    for run, observations in examined:
        trace = run.trace
        for seen in observations[:MAX_PER_RUN]:
            blank = Finding(
                project_id=project_id,
                run_id=trace.id,
                trace_id=trace.trace_id.hex,
                kind=seen.kind,
                subject=seen.subject,
            )
            finding = findings.setdefault((trace.id, seen.kind, seen.subject), blank)
            finding.group = groups[trace.agent, seen.kind, _node(seen)]
            finding.span_id, finding.message = seen.span.report.span_id, seen.message
            finding.began_at = moment(seen.span.started_us)
    new: list[Finding] = []
    revised, withdrawn = [], []
    for finding in findings.values():
        run = runs[finding.run_id]
        finding.cost = cost_since(run, finding.began_at)
        if finding.pk is None:
            new.append(finding)
        elif is_disproved(finding.kind, finding.span_id, run):
            withdrawn.append(finding.pk)
        elif _revision(finding) != before[finding.pk]:
            revised.append(finding)
    if withdrawn:
        Finding.objects.filter(project_id=project_id, pk__in=withdrawn).delete()
    Finding.objects.bulk_update(revised, _REVISED, batch_size=100)
    _raise(project_id, new)
    if new or revised or withdrawn:
        announce(project_id, TOPIC)


def _node(seen: Observation) -> str:
    return (seen.span.node or "") if seen.node is None else seen.node


def _revision(finding: Finding) -> list[object]:
    return [getattr(finding, name) for name in _REVISED]


def _groups(
    project_id: int, examined: Sequence[tuple[Run, list[Observation]]]
) -> dict[tuple[str, str, str], FindingGroup]:
    wanted = {(run.trace.agent, seen.kind, _node(seen)) for run, found in examined for seen in found[:MAX_PER_RUN]}
    if not wanted:
        return {}
    agents, kinds, nodes = map(set, zip(*wanted, strict=True))
    held = FindingGroup.objects.filter(project_id=project_id, agent__in=agents, kind__in=kinds, node__in=nodes)
    groups = {(group.agent, group.kind, group.node): group for group in held}
    for agent, kind, node in wanted - groups.keys():
        groups[agent, kind, node] = FindingGroup.objects.create(
            project_id=project_id, agent=agent, kind=kind, node=node
        )
    return groups


def _raise(project_id: int, findings: list[Finding]) -> None:
    Finding.objects.bulk_create(findings)
    for group in {finding.group for finding in findings if finding.group.state == State.RESOLVED}:
        group.state = State.OPEN
        group.save(update_fields=["state"])
    if heard := [finding for finding in findings if finding.group.state != State.MUTED]:
        findings_raised.send(Finding, project_id=project_id, findings=heard)


def set_state(project: Project, actor: Actor, group: FindingGroup, state: str) -> None:
    group.state, group.resolved_at = state, timezone.now() if state == State.RESOLVED else None
    group.save(update_fields=["state", "resolved_at"])
    audit.record(actor, f"finding.{'reopened' if state == State.OPEN else state}", project, group)
    announce(project.pk, TOPIC)
