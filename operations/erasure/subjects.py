"""Erases a trace or an end user. What they cost stays in the totals, with no name to it."""

import hashlib
from collections.abc import Iterator
from datetime import timedelta
from uuid import UUID

from django.db.models import BooleanField, F, Q
from django.db.models.expressions import RawSQL
from django.utils import timezone

from alerts.models import Alert, Reported, Spend, StopOrder
from ingest.writing import writing
from operations.erasure import inbox
from operations.erasure.retention import small_batch
from operations.models import Erasure
from tenants import audit
from tenants.access import Actor
from tenants.db import tenant
from tenants.models import Project
from traces import pairing, sql
from traces.masks import stored_id
from traces.models import Ledger, Rollup, Score, Series, Tombstone, Trace
from traces.rollups.writing import series_number
from traces.runs import load_runs
from traces.store import Writer
from traces.tally import USER, Name
from traces.text import label

# A run that began before the order, but that we had not heard of, is erased if it arrives within this.
STRAGGLERS_FOR = timedelta(days=7)


def order_for_trace(project: Project, trace_id: UUID, *, actor: Actor) -> Erasure:
    """The stored trace goes at once. Its batches in the inbox follow, and can no longer be digested."""
    erasure = Erasure.objects.create(
        project=project, kind="trace", subject=trace_id.hex, ordered_by=audit.name_of(actor)
    )
    with writing(project.pk) as writer:
        _erase(writer, {trace_id.hex}, erasure)
    audit.record(actor, "trace.erased", project, trace_id.hex)
    erasure.refresh_from_db()
    return erasure


def order_for_user(project: Project, user_id: str, *, actor: Actor) -> Erasure:
    """Runs from before and after a change of masking name the user differently, so each name gets an order."""
    for name in dict.fromkeys([label(user_id), stored_id(project, user_id)]):
        erasure = Erasure.objects.create(
            project=project,
            kind="user",
            subject=name,
            user_hash=hashlib.sha256(name.encode()).digest(),
            ordered_by=audit.name_of(actor),
        )
        audit.record(actor, "user.erased", project, f"erasure {erasure.pk}")  # the id is what is being erased
    return erasure


def carry_out(erasure: Erasure) -> Iterator[bool]:
    """After each short transaction, yields whether to stop now would waste nothing. It can always be started over."""
    project_id, user_id = erasure.project_id, erasure.subject if erasure.kind == "user" else None
    version = _version(project_id)
    if user_id:
        # The inbox first: a batch digested meanwhile is then among the stored traces.
        for trace_ids in inbox.traces_of_user(project_id, user_id):
            if trace_ids:
                with writing(project_id) as writer:
                    _erase(writer, trace_ids, erasure)
            yield False
        while _erase_some(erasure, user_id, Q()):
            yield True
    for _ in inbox.drop_erased(project_id):
        yield False
    with tenant(project_id):
        forgotten = {"subject": None} if user_id else {}
        Erasure.objects.filter(pk=erasure.pk).update(done_at=timezone.now(), version=version, **forgotten)


def erase_stragglers(erasure: Erasure) -> None:
    """Looks only at traces that have changed since the last look. Runs that begin after the order are new data."""
    project_id, version = erasure.project_id, _version(erasure.project_id)
    with tenant(project_id):
        found = sql.run(
            "SELECT user_id FROM traces_trace WHERE project_id = %s AND version > %s AND started_at < %s "
            "AND sha256(convert_to(user_id, 'UTF8')) = %s LIMIT 1",
            [project_id, erasure.version, erasure.ordered_at, erasure.user_hash],
        )
    while found and _erase_some(erasure, found[0][0], Q(started_at__lt=erasure.ordered_at)):
        pass
    expired = {"user_hash": None} if timezone.now() - erasure.ordered_at > STRAGGLERS_FOR else {}
    if expired or version != erasure.version:
        with tenant(project_id):
            Erasure.objects.filter(pk=erasure.pk).update(version=version, **expired)


def _version(project_id: int) -> int:
    with tenant(project_id):
        return Ledger.objects.filter(project_id=project_id).values_list("version", flat=True).first() or 0


def _erase_some(erasure: Erasure, user_id: str, which: Q) -> bool:
    """One batch of a user's traces or, once none is left, their name in the totals."""
    theirs = Trace.objects.filter(project_id=erasure.project_id, user_id=user_id)
    with writing(erasure.project_id) as writer:
        if traces := small_batch(theirs.filter(which)):
            _erase(writer, {trace.trace_id.hex for trace in traces}, erasure)
        elif not theirs.exists():
            _forget_name(erasure.project_id, user_id)
    return bool(traces)


def _erase(writer: Writer, trace_ids: set[str], erasure: Erasure) -> None:
    project_id = writer.project_id
    stored = Trace.objects.filter(project_id=project_id)
    trace_ids = trace_ids | _paired_with(project_id, list(stored.filter(trace_id__any=sql.array(trace_ids))))
    ids = sql.array(trace_ids)
    traces = list(stored.filter(trace_id__any=ids))
    writer.remove(traces)
    # Those not stored yet need their tombstone too, and may have feedback already.
    stones = [{"trace_id": each, "version": writer.version, "deleted_at": writer.now} for each in trace_ids]
    sql.insert(Tombstone, project_id, stones, "ON CONFLICT DO NOTHING")
    for model in (Score, Reported):
        model.objects.filter(project_id=project_id, trace_id__any=ids).delete()
    StopOrder.objects.filter(project_id=project_id, trace_id__in=trace_ids).delete()
    _drop_alerts(project_id, "notice::text LIKE ANY(%s)", [f"%{each}%" for each in trace_ids])
    Erasure.objects.filter(pk=erasure.pk).update(traces=F("traces") + len(traces))


def _paired_with(project_id: int, traces: list[Trace]) -> set[str]:
    """A second instrumentation's report of a model call holds the same prompt, in a trace of its own."""
    calls = [
        pairing.sighting(run.trace.trace_id.hex, span)
        for run in load_runs(project_id, traces)
        for span in run.spans
        if span.claims_usage
    ]
    own = {call.trace_id for call in calls}
    groups = ({seen.trace_id for seen in group} for group in pairing.match(project_id, calls)) if calls else ()
    return {trace_id for group in groups if group & own for trace_id in group}


def _forget_name(project_id: int, user_id: str) -> None:
    number = series_number(Name(USER, "", "", user_id, ""))
    Rollup.objects.filter(project_id=project_id, dimension=USER, series=number).delete()
    Series.objects.filter(project_id=project_id, dimension=USER, number=number).delete()
    Spend.reaching(project_id).filter(user_id=user_id).delete()
    _drop_alerts(
        project_id, "jsonb_path_exists(notice, '$.** ? (@ == $name)', jsonb_build_object('name', %s::text))", user_id
    )


def _drop_alerts(project_id: int, mentioning: str, value: object) -> None:
    """Alerts quote runs and name users."""
    Alert.reaching(project_id).filter(RawSQL(mentioning, [value], output_field=BooleanField())).delete()
