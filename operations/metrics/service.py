"""The platform's own metrics, summed over all projects. Any web process gives the same answer."""

import time
from collections.abc import Iterator, Mapping
from datetime import datetime

import redis
from django.conf import settings
from django.db.models import Count, Min, Q, Sum
from django.utils import timezone
from prometheus_client import Metric
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily

from alerts.models import Message
from ingest import waking
from ingest.models import Batch, Refusal
from operations.metrics.counters import Totals, remembered
from operations.metrics.models import PLATFORM
from tenants.db import maintenance
from tenants.models import Project
from traces.models import FollowUp, Rollup
from traces.rollups import Dimension
from traces.rollups.grains import DAY

PREFIX = "wakeline_platform_"
COUNTERS = {
    "spans": "Spans stored.",
    "runs": "Runs stored.",
    "refused_requests": "Ingest requests that were turned away.",
    "rejected_spans": "Spans left out of an accepted request.",
}


def _totals() -> dict[str, Totals]:
    projects = list(Project.objects.values_list("pk", flat=True))  # named, so that the rollups' index serves
    days = Rollup.objects.filter(project_id__in=projects, dimension=Dimension.RUN, grain=DAY)
    sums = days.aggregate(spans=Sum("spans"), runs=Sum("count")) | Refusal.objects.aggregate(
        refused_requests=Sum("count", filter=Q(kind="refused")), rejected_spans=Sum("count", filter=Q(kind="rejected"))
    )
    return {name: {(): [int(total or 0)]} for name, total in sums.items()}


def _age_s(oldest: datetime | None) -> float:
    return max((timezone.now() - oldest).total_seconds(), 0) if oldest else 0


def _by_state(name: str, help: str, counts: Mapping[str, int]) -> Metric:
    gauge = GaugeMetricFamily(PREFIX + name, help, labels=["state"])
    for state in ("pending", "failed"):
        gauge.add_metric([state], counts[state])
    return gauge


def _open_sockets() -> int:
    """Every socket subscribes to a channel of its own, which Redis forgets even if its process is killed."""
    prefix = settings.CHANNEL_LAYERS["default"]["CONFIG"]["prefix"]  # type: ignore[index]
    return len(waking.client().pubsub_channels(f"{prefix}specific.*"))


def platform_metrics() -> Iterator[Metric]:
    with maintenance():
        with remembered(PLATFORM) as memory:
            values = memory.advance(_totals(), time.time())
        waiting = Q(failure=None)
        inbox = Batch.objects.aggregate(
            pending=Count("pk", filter=waiting), failed=Count("failure"), oldest=Min("received_at", filter=waiting)
        )
        unindexed = FollowUp.objects.count()
        unsent = Q(state="pending")
        outbox = Message.objects.aggregate(
            pending=Count("pk", filter=unsent),
            failed=Count("pk", filter=Q(state="failed")),
            oldest=Min("queued_at", filter=unsent),
        )
    for name, help in COUNTERS.items():
        yield CounterMetricFamily(PREFIX + name, help, values[name][()][0])
    yield _by_state("inbox_batches", "Batches that wait for a worker, or were set aside.", inbox)
    yield GaugeMetricFamily(f"{PREFIX}inbox_age_seconds", "Age of the oldest waiting batch.", _age_s(inbox["oldest"]))
    yield GaugeMetricFamily(f"{PREFIX}unindexed_traces", "Traces yet to be indexed and examined.", unindexed)
    yield _by_state("outbox_deliveries", "Alerts on their way, or given up.", outbox)
    yield GaugeMetricFamily(f"{PREFIX}outbox_age_seconds", "Age of the oldest unsent alert.", _age_s(outbox["oldest"]))
    try:
        sockets = _open_sockets()
    except redis.RedisError:  # the rest matters most just then
        sockets = None
    yield GaugeMetricFamily(f"{PREFIX}redis_up", "Whether Redis answers.", int(sockets is not None))
    yield GaugeMetricFamily(f"{PREFIX}sockets", "Open websockets.", sockets)
