"""Each task does one round for one project and then joins the back of the queue, so projects take turns."""

from collections import defaultdict
from datetime import timedelta

from celery import shared_task
from django.db.models import Q
from django.db.models.functions import Now

from ingest import digest as digesting
from ingest import followup
from ingest.models import Batch
from ingest.waking import release, wake
from ingest.writing import writing
from tenants.db import maintenance, tenant
from traces import search, sql
from traces.models import Ledger, Segment, Trace
from traces.rollups.writing import prune_minutes

# A round takes a fraction of a second, and one for the largest trace a few.
SOFT_LIMIT_S, HARD_LIMIT_S = 40, 50
# Each round has a fixed cost, so unless there is a backlog the next waits for more to gather: the busier, the longer.
DIGEST_REST_S, FOLLOW_UP_REST_S = (0.04, 0.15), (0.15, 0.7)
RESTED_SPANS_PER_S = 2000

# Silence after which a running trace is `incomplete`. Our SDK sends heartbeats; other clients are silent during a step.
QUIET_WITH_HEARTBEAT = timedelta(seconds=30)
QUIET_WITHOUT = timedelta(minutes=15)
QUIET_ROUND = 500
PURGE_ROUND = 8  # each can take half a second


@shared_task(soft_time_limit=SOFT_LIMIT_S, time_limit=HARD_LIMIT_S)
def digest(project_id: int) -> None:
    reports = digesting.digest(project_id)
    if reports is None:
        return  # the round that is under way wakes the next
    release("digest", project_id, _rest(reports, digesting.ROUND_REPORTS, *DIGEST_REST_S))
    _wake_again(project_id)


@shared_task(soft_time_limit=SOFT_LIMIT_S, time_limit=HARD_LIMIT_S)
def follow_up(project_id: int) -> None:
    spans = followup.follow_up(project_id)
    rest_s, least_s = _rest(spans, followup.ROUND_SPANS, *FOLLOW_UP_REST_S), FOLLOW_UP_REST_S[0]
    if rest_s > least_s and not _waiting(project_id)[0]:  # a burst is over, so little more would gather
        rest_s = least_s
    release("follow_up", project_id, rest_s)
    _wake_again(project_id)


def _rest(taken: int, full_round: int, least_s: float, most_s: float) -> float:
    return 0 if taken >= full_round else min(max(taken / RESTED_SPANS_PER_S, least_s), most_s)


def _waiting(project_id: int) -> tuple[bool, bool]:
    """Whether the inbox holds a batch, and whether a follow-up is due."""
    with tenant(project_id):
        [(batches, due)] = sql.run(
            "SELECT EXISTS (SELECT FROM ingest_batch WHERE project_id = %(project)s AND failure IS NULL),"
            " EXISTS (SELECT FROM traces_followup WHERE project_id = %(project)s AND due_at <= now())",
            {"project": project_id},
        )
    return batches, due


def _wake_again(project_id: int) -> None:
    """After the release, so that nothing which arrived during the round is missed."""
    batches, due = _waiting(project_id)
    if batches:
        wake("digest", [project_id])
    if due:
        wake("follow_up", [project_id])


@shared_task(every_s=1)
def sweep() -> None:
    """Finds work whose wake-up was lost, and follow-ups that have come due."""
    with maintenance():
        waiting = sql.run("SELECT DISTINCT project_id FROM ingest_batch WHERE failure IS NULL")
        due = sql.run("SELECT DISTINCT project_id FROM traces_followup WHERE due_at <= now()")
    wake("digest", (project_id for (project_id,) in waiting))
    wake("follow_up", (project_id for (project_id,) in due))


@shared_task(every_s=3)
def close_quiet_runs() -> None:
    """Another event or heartbeat makes the run `running` again."""
    silent = Q(heard_at__lt=Now() - QUIET_WITHOUT) | Q(stoppable=True, heard_at__lt=Now() - QUIET_WITH_HEARTBEAT)
    quiet = Trace.objects.filter(silent, status="running")
    # Where the inbox is behind, the silence may be ours.
    behind = Batch.objects.filter(failure=None, received_at__lt=Now() - timedelta(seconds=5)).values("project_id")
    numbers = defaultdict(list)
    with maintenance():
        for project_id, number in quiet.exclude(project_id__in=behind).values_list("project_id", "id")[:QUIET_ROUND]:
            numbers[project_id].append(number)
    for project_id, found in numbers.items():
        with writing(project_id) as writer:
            for draft in writer.reopen(
                quiet.filter(project_id=project_id, id__in=found).values_list("trace_id", flat=True)
            ):
                draft.quiet = True


@shared_task(every_s=5)
def purge_search() -> None:
    """Rewrites the parts of the search index that held deleted traces."""
    with maintenance():
        marked = list(Segment.objects.filter(purge=True).values_list("project_id", "id")[:PURGE_ROUND])
    for project_id, segment_id in marked:
        with tenant(project_id):
            search.purge(project_id, segment_id)


@shared_task(every_s=3600)
def prune_rollups() -> None:
    with maintenance():
        project_ids = list(Ledger.objects.values_list("project_id", flat=True))
    for project_id in project_ids:
        with tenant(project_id):
            prune_minutes(project_id)
