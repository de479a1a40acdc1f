"""Downloads. They stream, and hold no database connection while the client reads."""

from collections.abc import AsyncIterator, Iterator
from typing import Any

from asgiref.sync import sync_to_async
from django.db import close_old_connections
from django.db.models import F
from django.http import StreamingHttpResponse
from django.utils import timezone
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request

from tenants import audit
from tenants.api import ProjectView, checked
from tenants.models import Project
from traces import export, filters, search
from traces.api.queries import SORTS, SortedTraceQuery, matching_traces, terms_of
from traces.api.traces import access_trace
from traces.export import report
from traces.export.formats import FORMATS
from traces.export.rows import Kind, Selection, select
from traces.models import Ledger
from traces.summary import MAX_BIGINT


class ExportQuery(SortedTraceQuery):
    format = serializers.ChoiceField(list(FORMATS), default="jsonl")
    cursor = serializers.IntegerField(
        required=False,
        min_value=0,
        max_value=MAX_BIGINT,
        help_text="An earlier export's `X-Wakeline-Cursor` header: gives only what has changed or been deleted since.",
    )


def selection(project: Project, query: dict[str, Any]) -> Selection:
    """What a checked `ExportQuery` asks for, in the order of the list."""
    column = F(SORTS[query["sort"].removeprefix("-")])
    order = (column.desc(nulls_last=True), "-id") if query["sort"].startswith("-") else (column.asc(), "id")
    # Read first: what commits before the traces are read is then exported twice rather than never.
    version = Ledger.version_of(project.pk)
    if filters.use_search(terms_of(query)) and (waiting := search.first_unindexed_version(project.pk)):
        version = min(version, waiting - 1)  # a trace that can't be found yet is left for the next pull
    return select(project.pk, version, matching_traces(project, query).order_by(*order), query.get("cursor"))


def _download(blocks: Iterator[bytes], content_type: str, name: str) -> StreamingHttpResponse:
    @sync_to_async
    def next_block() -> bytes | None:
        try:
            return next(blocks, None)
        finally:
            close_old_connections()

    # Django would turn a synchronous iterator into a list.
    async def stream() -> AsyncIterator[bytes]:
        while (block := await next_block()) is not None:
            yield block

    headers = {"Content-Disposition": f'attachment; filename="{name}"', "X-Accel-Buffering": "no"}
    return StreamingHttpResponse(stream(), content_type=content_type, headers=headers)


class ListExport(ProjectView):
    kind: Kind = "traces"

    @extend_schema(parameters=[ExportQuery], responses={(200, "*/*"): bytes})
    def get(self, request: Request) -> StreamingHttpResponse:
        """The traces that match, or all their spans with content."""
        query = checked(ExportQuery, request.query_params)
        chosen, file_format = selection(self.project, query), query["format"]
        audit.record(self.actor, "data.exported", self.project, self.kind, format=file_format, traces=len(chosen))
        name = f"{self.project.slug}-{self.kind}-{timezone.now():%Y%m%d-%H%M%S}.{file_format}"
        response = _download(export.write(self.kind, chosen, file_format), FORMATS[file_format][1], name)
        response["X-Wakeline-Cursor"] = chosen.version
        return response


class ReportQuery(serializers.Serializer):
    format = serializers.ChoiceField(["json", "html"], default="json")


class TraceExport(ProjectView):
    @extend_schema(parameters=[ReportQuery], responses={(200, "*/*"): bytes})
    def get(self, request: Request, trace_id: str) -> StreamingHttpResponse:
        """One trace with all its content, as JSON that can be imported or as a page that stands alone."""
        file_format = checked(ReportQuery, request.query_params)["format"]
        trace = access_trace(self.project.pk, trace_id)
        audit.record(self.actor, "data.exported", self.project, trace.trace_id.hex, format=file_format, traces=1)
        name = f"trace-{trace.trace_id.hex}.{file_format}"
        if file_format == "html":
            return _download(report.as_html(trace), "text/html; charset=utf-8", name)
        return _download(report.as_json(trace), "application/json", name)
