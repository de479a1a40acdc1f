"""Notes what was turned away, at a bounded cost to whoever sends a flood of it."""

import logging
import re

from django.db import Error

from ingest.intake import with_database
from ingest.models import Refusal
from tenants.db import tenant
from tenants.models import Project
from tenants.recent import Recent
from traces import sql
from traces.masks import Masker
from traces.text import excerpt

logger = logging.getLogger(__name__)

KEPT = 100
NOTES_AT_ONCE = 10  # in the two seconds that `Recent` remembers

_noted: Recent[list[str]] = Recent()
_QUOTED = re.compile(r"""\s?(?:'[^']{25,}'|"[^"]{25,}")""")


async def note(project: Project, kind: str, reason: str, count: int = 1) -> None:
    recent = _noted.get(project.pk) or _noted.put(project.pk, [])
    if len(recent) < NOTES_AT_ONCE:
        recent.append(kind)
        # A long value that the reason quotes is content, which the project may have chosen not to store.
        reason = excerpt(_QUOTED.sub("", Masker(project).text(reason[:2000])), 500)
        try:
            await with_database(_save, project.pk, kind, reason, count)
        except Error as error:
            logger.warning("Can't note a refusal: %s", error)


def _save(project_id: int, kind: str, reason: str, count: int) -> None:
    with tenant(project_id):
        sql.run(
            "INSERT INTO ingest_refusal AS held (project_id, kind, reason, count, at) VALUES (%s, %s, %s, %s, now()) "
            "ON CONFLICT (project_id, kind, reason) DO UPDATE SET count = held.count + excluded.count, at = now()",
            [project_id, kind, reason, count],
        )
        noted = Refusal.objects.filter(project_id=project_id)
        noted.filter(id__in=noted.order_by("-at").values("id")[KEPT:]).delete()
