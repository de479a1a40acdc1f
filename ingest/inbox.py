"""The inbox table. A 2xx reply follows a commit here."""

from collections.abc import Sequence
from typing import NamedTuple

from django.db import transaction

from ingest.parcels import Parcel
from ingest.waking import wake
from traces import sql
from traces.packing import pack


class Posting(NamedTuple):
    project_id: int
    reports: int
    body: bytes


def posting(project_id: int, parcel: Parcel) -> Posting:
    return Posting(project_id, parcel.reports, pack(parcel))


def insert(postings: Sequence[Posting]) -> None:
    project_ids, reports, bodies = zip(*postings, strict=True)
    sql.run(
        "INSERT INTO ingest_batch (project_id, reports, body, size, received_at) SELECT *, length(body), now() "
        "FROM unnest(%s::int[], %s::int[], %b::bytea[]) AS given(project_id, reports, body)",
        [sql.array(project_ids), sql.array(reports), list(bodies)],
    )


def post(project_id: int, parcel: Parcel) -> None:
    """From inside `tenant()`."""
    insert([posting(project_id, parcel)])
    transaction.on_commit(lambda: wake("digest", [project_id]))


def backlog_bytes(project_id: int) -> int:
    waiting = "SELECT coalesce(sum(size), 0) FROM ingest_batch WHERE project_id = %s AND failure IS NULL"
    return int(sql.run(waiting, [project_id])[0][0])
