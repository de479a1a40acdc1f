"""Moves a project's waiting batches into its traces."""

import logging
from typing import NamedTuple
from uuid import UUID

import psycopg
from celery.exceptions import SoftTimeLimitExceeded
from django.db import InterfaceError, OperationalError
from redis import RedisError

from ingest import inbox
from ingest.models import Batch
from ingest.parcels import Repricing, open_parcel
from ingest.waking import client
from ingest.writing import writing
from insights.graphs import declare
from tenants.db import tenant
from traces import live, scores, sql
from traces.models import Call
from traces.store import Writer
from traces.text import excerpt

logger = logging.getLogger(__name__)

# One round, a fifth of a second. More would save little, and would make other projects and live steps wait for longer.
ROUND_REPORTS = 6000
LEAST_REPORTS = 3  # what a batch counts as, however small it is
ROUND_BATCHES = ROUND_REPORTS // LEAST_REPORTS
REPRICED_CALLS = 1000
# Above what kills and restarts do to an innocent batch.
MAX_TRIES = 5
MAX_HANGS = 2
MARK_LASTS_S = 3600
STATEMENT_TIMEOUT = "30s"  # before the task's own limit, which would leave the statement running

_LOCKS = 0xD16E


class Mark(NamedTuple):
    """The batches of a round that has not been seen to end well, and how often its first one has been tried."""

    first: int
    last: int
    tries: int


def digest(project_id: int) -> int | None:
    """One round. Returns how many reports' worth it took, or None if another round of this project is under way.

    A round that raises, hangs or kills its process leaves a mark in Redis. Its batches are then taken by halves,
    until the one that keeps failing stands alone and is set aside.
    """
    mark = None
    try:
        with tenant(project_id):
            # Waiting for a round that hangs would take a second worker away from the other projects.
            alone = f"SELECT pg_try_advisory_xact_lock({_LOCKS}, %s::int), set_config('statement_timeout', %s, true)"
            if not sql.run(alone, [project_id, STATEMENT_TIMEOUT])[0][0]:
                return None
            earlier = _read_mark(project_id)
            batches = _waiting(project_id, earlier.last)
            if not batches:
                return 0
            ids = [batch_id for batch_id, _ in batches]
            tries = earlier.tries + 1 if earlier.first == ids[0] else 1
            if tries > MAX_TRIES and earlier.first == earlier.last:
                _set_aside(project_id, ids[0], "Digesting this batch kept killing its worker.")
                return 0
            with writing(project_id) as writer:
                mark = _write_mark(project_id, Mark(ids[0], ids[-1], tries))
                _take_in(writer, ids)
    except Exception as error:
        if mark is None:
            raise
        _note_failure(project_id, earlier, mark, error)
        return 0
    if ids[-1] < earlier.last:
        _write_mark(project_id, Mark(0, earlier.last, 0))
    else:
        client().delete(_key(project_id))
    return sum(reports for _, reports in batches)


def _note_failure(project_id: int, earlier: Mark, mark: Mark, error: Exception) -> None:
    hung = isinstance(error, SoftTimeLimitExceeded) or isinstance(error.__cause__, psycopg.errors.QueryCanceled)
    too_large = isinstance(error.__cause__, psycopg.errors.ProgramLimitExceeded)
    if isinstance(error, OperationalError | InterfaceError | RedisError) and not hung and not too_large:
        # A database that is down or full is no batch's fault.
        _write_mark(project_id, earlier)
        raise error
    logger.error("A round of project %s failed, from batch %s", project_id, mark.first, exc_info=error)
    if mark.first == mark.last and mark.tries >= (MAX_HANGS if hung else MAX_TRIES):
        reason = "Digesting this batch took too long." if hung else excerpt(f"{type(error).__name__}: {error}", 500)
        _set_aside(project_id, mark.first, reason)


def _key(project_id: int) -> str:
    return f"wakeline:digesting:{project_id}"


def _read_mark(project_id: int) -> Mark:
    return Mark(*map(int, (client().get(_key(project_id)) or b"0 0 0").split()))  # type: ignore[union-attr]


def _write_mark(project_id: int, mark: Mark) -> Mark:
    client().set(_key(project_id), " ".join(map(str, mark)), ex=MARK_LASTS_S)
    return mark


def _waiting(project_id: int, last_suspect: int) -> list[tuple[int, int]]:
    waiting = sql.run(
        "SELECT id, greatest(reports, %s) FROM ingest_batch "
        "WHERE project_id = %s AND failure IS NULL ORDER BY id LIMIT %s",
        [LEAST_REPORTS, project_id, ROUND_BATCHES],
    )
    taken: list[tuple[int, int]] = []
    room = ROUND_REPORTS
    for batch_id, reports in waiting:
        taken.append((batch_id, reports))
        room -= reports
        if room <= 0:
            break
    suspects = [batch for batch in taken if batch[0] <= last_suspect]
    return suspects[: (len(suspects) + 1) // 2] or taken


def _set_aside(project_id: int, batch_id: int, reason: str) -> None:
    with tenant(project_id):
        Batch.objects.filter(project_id=project_id, id=batch_id).update(failure=reason)
    client().delete(_key(project_id))


def _take_in(writer: Writer, batch_ids: list[int]) -> None:
    project_id = writer.project_id
    bodies = sql.run(
        "DELETE FROM ingest_batch WHERE project_id = %s AND id = ANY(%s::bigint[]) RETURNING id, body",
        [project_id, sql.array(batch_ids)],
    )
    parcels = [open_parcel(body) for _, body in sorted(bodies)]
    arrivals = [arrival for parcel in parcels for arrival in parcel.arrivals]
    writer.add(arrivals)
    runs = {r.span_id: arrival.trace_id for arrival in arrivals for r in arrival.reports if r.source == "langsmith"}
    scores.note_runs(project_id, runs)
    if reports := [score for parcel in parcels for score in parcel.scores]:
        scores.save(writer, reports)
        live.announce(project_id, "scores")
    declare(project_id, [declaration for parcel in parcels for declaration in parcel.declarations])
    for parcel in parcels:
        if parcel.repricing:
            _reprice(writer, parcel.repricing)


def _reprice(writer: Writer, job: Repricing) -> None:
    """Does the start of the range, and posts the rest to the inbox, where it takes turns with new batches."""
    calls = Call.objects.filter(project_id=writer.project_id, ended_us__gte=job.start_us, ended_us__lt=job.end_us)
    beyond = calls.order_by("ended_us").values_list("ended_us", flat=True)[REPRICED_CALLS:].first()
    end_us = job.end_us if beyond is None else beyond + 1
    trace_ids: set[UUID] = set(calls.filter(ended_us__lt=end_us).values_list("trace_id", flat=True))
    for draft in writer.reopen(trace_ids):
        draft.reprice.append(range(job.start_us, end_us))
    if end_us < job.end_us:
        inbox.post_repricing(writer.project_id, end_us, job.end_us)
