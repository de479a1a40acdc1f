"""Keeps one project's flood from filling the inbox."""

from ingest import inbox
from ingest.intake import with_database
from ingest.protocols.errors import Refused
from tenants.access import KeyGrant
from tenants.db import tenant
from tenants.recent import Recent

_backlogs: Recent[int] = Recent()


async def admit(grant: KeyGrant) -> None:
    """Before the body is decoded. Raises 429."""
    backlog = _backlogs.get(grant.project_id)
    if backlog is None:
        _backlogs.put(grant.project_id, 0)  # so that only one request asks
        backlog = _backlogs.put(grant.project_id, await with_database(_backlog, grant.project_id))
    if backlog >= grant.project.max_backlog_mb * 1_000_000:
        raise Refused(
            429, f"This project's inbox holds its limit of {grant.project.max_backlog_mb} MB. Try again soon."
        )


def _backlog(project_id: int) -> int:
    with tenant(project_id):
        return inbox.backlog_bytes(project_id)
