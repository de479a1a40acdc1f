"""Deletes whole traces once they are older than their project keeps them. Totals and spend history stay."""

from datetime import timedelta
from itertools import accumulate

from django.db.models import Exists, OuterRef, QuerySet
from django.utils import timezone

from ingest.models import Batch
from ingest.writing import writing
from tenants.db import tenant
from tenants.models import Project
from traces.models import Score, Trace

# Live ingest waits for the same lock, so one batch should take about a tenth of a second.
BATCH_TRACES = 200
BATCH_SPANS = 5000


def small_batch(traces: QuerySet[Trace]) -> list[Trace]:
    found = list(traces.order_by("started_at")[:BATCH_TRACES])
    spans_before = accumulate((trace.span_count for trace in found), initial=0)
    return [trace for trace, spans in zip(found, spans_before, strict=False) if spans < BATCH_SPANS]


def expire_some(project_id: int) -> bool:
    """One batch. Returns whether there may be more. The setting is read each time, so that undoing a slip stops it."""
    days = Project.objects.filter(pk=project_id).values_list("retention_days", flat=True).first()
    if days is None:
        return False
    cutoff = timezone.now() - timedelta(days=days)
    stored = Trace.objects.filter(project_id=project_id)
    old = stored.filter(started_at__lt=cutoff).exclude(status="running")
    with tenant(project_id):
        if old.exists():
            with writing(project_id) as writer:
                writer.remove(small_batch(old))
            return True
        Batch.objects.filter(project_id=project_id, failure__isnull=False, received_at__lt=cutoff).delete()
        scores = Score.objects.filter(project_id=project_id, created_at__lt=cutoff)
        scores.filter(~Exists(stored.filter(trace_id=OuterRef("trace_id")))).delete()  # their run never came
    return False
