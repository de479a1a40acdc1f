"""Finds and removes erased traces in batches that wait or were set aside."""

from collections.abc import Iterator
from contextlib import suppress

from msgspec import DecodeError
from zstandard import ZstdError

from ingest.models import Batch
from ingest.parcels import Parcel, open_parcel
from tenants.db import tenant
from traces import sql
from traces.models import Tombstone
from traces.packing import pack

PAGE_BATCHES = 200


def traces_of_user(project_id: int, user_id: str) -> Iterator[set[str]]:
    for page in _pages(project_id):
        with tenant(project_id):
            found = {
                arrival.trace_id
                for _, parcel in _opened(page)
                for arrival in parcel.arrivals
                if any(report.user_id == user_id for report in arrival.reports)
            }
        yield found


def drop_erased(project_id: int) -> Iterator[None]:
    for page in _pages(project_id):
        with tenant(project_id):
            for batch_id, parcel in _opened(page):
                _drop_from(project_id, batch_id, parcel)
        yield


def _drop_from(project_id: int, batch_id: int, parcel: Parcel) -> None:
    named = {each.trace_id for each in parcel.arrivals} | {each.trace_id for each in parcel.scores if each.trace_id}
    stones = Tombstone.objects.filter(project_id=project_id, trace_id__any=sql.array(named))
    erased = {trace_id.hex for trace_id in stones.values_list("trace_id", flat=True)}
    if not erased:
        return
    parcel.arrivals = [each for each in parcel.arrivals if each.trace_id not in erased]
    parcel.scores = [each for each in parcel.scores if each.trace_id not in erased]
    # A batch that is locked is being digested, which drops erased traces by itself. Waiting for it could deadlock.
    free = Batch.objects.filter(id__in=Batch.objects.filter(id=batch_id).select_for_update(skip_locked=True))
    if parcel == Parcel():
        free.delete()
    else:
        body = pack(parcel)
        free.update(body=body, reports=parcel.reports, size=len(body))


def _pages(project_id: int) -> Iterator[list[int]]:
    """Of the batches there at the start, or a busy project's inbox would never end."""
    with tenant(project_id):
        ids = list(Batch.objects.filter(project_id=project_id).order_by("id").values_list("id", flat=True))
    return (ids[start : start + PAGE_BATCHES] for start in range(0, len(ids), PAGE_BATCHES))


def _opened(batch_ids: list[int]) -> Iterator[tuple[int, Parcel]]:
    """One at a time, since each may be large."""
    for batch_id in batch_ids:
        for (body,) in sql.run("SELECT body FROM ingest_batch WHERE id = %s", [batch_id]):
            with suppress(ValueError, DecodeError, ZstdError):  # what can't be opened can't be read by anyone
                yield batch_id, open_parcel(body)
