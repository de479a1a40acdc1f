"""Each task works in short transactions and can be run again. The sweeps find whatever a lost message left."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from time import monotonic

from celery import shared_task
from django.core.cache import cache
from django.db.models import Q
from django.utils import timezone

from operations.erasure import retention, subjects, tenants
from operations.models import Erasure, Purge
from tenants.db import maintenance
from tenants.models import Project

logger = logging.getLogger(__name__)

# Other projects' work and account mail share the queue, so long work goes to its back this often.
TURN_S = 5
# A killed worker's claim lapses after this. Two workers at one job only waste time.
CLAIM_S = 60


@contextmanager
def _claim(name: str) -> Iterator[bool]:
    won = cache.add(name, True, CLAIM_S)
    try:
        yield won
    finally:
        if won:
            cache.delete(name)


@shared_task(every_s=60)
def sweep_retention() -> None:
    for project_id in Project.objects.exclude(retention_days=None).values_list("id", flat=True):
        expire.delay(project_id)


@shared_task
def expire(project_id: int) -> None:
    deadline = monotonic() + TURN_S
    with _claim(f"expiring:{project_id}") as more:
        while more and monotonic() < deadline:
            more = retention.expire_some(project_id)
    if more:
        expire.delay(project_id)


@shared_task(every_s=5)
def erase() -> None:
    deadline = monotonic() + TURN_S
    with _claim("erasing") as won:
        if not won:
            return
        with maintenance():
            erasures = list(Erasure.objects.filter(Q(done_at=None) | Q(user_hash__isnull=False)).order_by("id"))
        orders: list[Erasure | Purge] = [*erasures, *Purge.objects.filter(due_at__lte=timezone.now()).order_by("id")]
        unfinished = False
        for order in orders:
            try:
                unfinished |= _purge(order, deadline) if isinstance(order, Purge) else _erase(order, deadline)
            except Exception:  # one tenant's order must not hold up another's
                logger.exception("%r failed, and will be tried again", order)
    if unfinished:
        erase.delay()


def _erase(erasure: Erasure, deadline: float) -> bool:
    if erasure.done_at:
        subjects.erase_stragglers(erasure)
        return False
    for may_stop in subjects.carry_out(erasure):
        cache.touch("erasing", CLAIM_S)
        if may_stop and monotonic() > deadline:
            return True
    return False


def _purge(purge: Purge, deadline: float) -> bool:
    while tenants.purge_some(purge):
        if monotonic() > deadline:
            return True
    return False
