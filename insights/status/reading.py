"""A thread's status, in the words that a chat front end shows."""

from datetime import datetime, timedelta
from typing import Literal, cast
from uuid import UUID

from msgspec import Struct
from rest_framework import serializers

from tenants.db import tenant
from tenants.models import Project
from traces import sql
from traces.api.queries import TimeField
from traces.masks import stored_id
from traces.models import thread_status
from traces.shape import END
from traces.tree import START

Stage = Literal["running", "waiting", "completed", "failed"]
Label = tuple[str, str]

ANY_NODE = "*"
DEFAULTS = {START: ("Starting", "🚀"), ANY_NODE: ("Thinking", "💭"), END: ("Done", "✅")}
WAITING, FAILED = ("Waiting for a reply", "✋"), ("Something went wrong", "⚠️")

_NEWEST_RUN = """
    SELECT trace_id, status, current_node, started_at, duration_us, heard_at, (
        SELECT json_object_agg(node, json_build_array(name, icon)) FROM insights_nodelabel AS label
        WHERE label.project_id = run.project_id AND label.agent = run.agent
    )
    FROM traces_trace AS run WHERE project_id = %s AND thread_id = %s AND NOT hidden
    ORDER BY started_at DESC, id DESC LIMIT 1
"""


class ThreadStatus(Struct):
    status: Stage
    name: str
    icon: str
    timestamp: datetime  # when the run ended, or was last heard from
    trace_id: str


class StatusQuery(serializers.Serializer):
    after = serializers.UUIDField(required=False, help_text="The last turn's trace, which is then not reported.")
    since = TimeField(help_text="Runs that started before this are not reported.")
    token = serializers.CharField(required=False, help_text="A thread token, where no header can be set.")


def read_status(project: Project, thread_id: str, after: UUID | None, since: datetime | None) -> ThreadStatus | None:
    with tenant(project.pk):
        rows = sql.run(_NEWEST_RUN, [project.pk, stored_id(project, thread_id)])
    if not rows:
        return None
    trace_id, status, node, started_at, duration_us, heard_at, labels = rows[0]
    if trace_id == after or (since and started_at < since):
        return None
    stage = cast(Stage, thread_status(status))
    name, icon = _label(stage, node, labels or {})
    timestamp = heard_at if duration_us is None else started_at + timedelta(microseconds=duration_us)
    return ThreadStatus(stage, name, icon, timestamp, trace_id.hex)


def _label(stage: Stage, node: str | None, labels: dict[str, Label]) -> Label:
    if stage == "failed":
        return FAILED
    place = END if stage == "completed" else node or START
    while "/" in place and place not in labels:  # a subgraph's node takes the label of the node that it runs in
        place = place.rpartition("/")[0]
    if stage == "waiting":
        return labels.get(place, WAITING) if node else WAITING
    known = DEFAULTS | labels
    return known.get(place, known[ANY_NODE])
