"""The inbox table. A 2xx reply follows a commit here."""

from collections.abc import Sequence
from typing import NamedTuple

from django.db import transaction

from ingest.parcels import Parcel, Repricing, wrap
from ingest.waking import wake
from tenants.models import Project
from traces import sql
from traces.packing import pack
from traces.records import Delivery


class Posting(NamedTuple):
    project_id: int
    reports: int
    body: bytes


def prepare(project: Project, delivery: Delivery) -> Posting | None:
    """The one way from what a client sent to what is stored. None if there is nothing to store."""
    parcel = wrap(delivery, project)
    worth_keeping = parcel.arrivals or parcel.scores or parcel.declarations
    return Posting(project.pk, parcel.reports, pack(parcel)) if worth_keeping else None


def insert(postings: Sequence[Posting]) -> None:
    project_ids, reports, bodies = zip(*postings, strict=True)
    sql.run(
        "INSERT INTO ingest_batch (project_id, reports, body, size, received_at) SELECT *, length(body), now() "
        "FROM unnest(%s::int[], %s::int[], %b::bytea[]) AS given(project_id, reports, body)",
        [sql.array(project_ids), sql.array(reports), list(bodies)],
    )


def post(posting: Posting) -> None:
    """From inside `tenant()`."""
    insert([posting])
    transaction.on_commit(lambda: wake("digest", [posting.project_id]))


def post_repricing(project_id: int, start_us: int, end_us: int) -> None:
    post(Posting(project_id, 0, pack(Parcel(repricing=Repricing(start_us, end_us)))))


def backlog_bytes(project_id: int) -> int:
    waiting = "SELECT coalesce(sum(size), 0) FROM ingest_batch WHERE project_id = %s AND failure IS NULL"
    return int(sql.run(waiting, [project_id])[0][0])
