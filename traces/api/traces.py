"""The trace list, one trace and one span."""

from typing import Any
from uuid import UUID

from drf_spectacular.utils import extend_schema
from msgspec import Struct
from msgspec.structs import asdict, astuple
from rest_framework import serializers
from rest_framework.exceptions import NotFound
from rest_framework.request import Request
from rest_framework.response import Response

from tenants.api import Page, ProjectView, checked
from traces import content, pages, shape, sql, values
from traces.api import paging
from traces.api.queries import SORTS, PageQuery, SortedTraceQuery, matching_traces
from traces.api.shapes import ScoreOut, SpanOut, TraceOut, content_values, score_out, span_values, trace_out
from traces.heads import fetch_traces
from traces.messages import Message, read_messages
from traces.models import Score, Trace
from traces.runs import Run, load_runs

# A trace's detail shows this many; `GET scores` pages through all.
MAX_SCORES_SHOWN = 1000


def access_trace(project_id: int, trace_id: str) -> Trace:
    """By its id as 32 hex digits or as a UUID."""
    try:
        matching = Trace.objects.filter(project_id=project_id, trace_id=UUID(trace_id))
    except ValueError:
        matching = Trace.objects.none()
    # Outside the `try`: a head that can't be unpacked raises ValueError too, and is no missing trace.
    if not (found := fetch_traces(matching)):
        raise NotFound("No such trace.")
    return found[0]


def access_run(project_id: int, trace_id: str) -> Run:
    return load_runs(project_id, [access_trace(project_id, trace_id)])[0]


class TraceListQuery(SortedTraceQuery, PageQuery):
    pass


class TraceList(ProjectView):
    @extend_schema(operation_id="traces_list", parameters=[TraceListQuery], responses=Page[TraceOut])
    def get(self, request: Request) -> Response:
        """Runs, newest first unless sorted otherwise."""
        query = checked(TraceListQuery, request.query_params)
        name = query["sort"].removeprefix("-")
        traces = matching_traces(self.project, query)
        order = query["sort"].replace(name, SORTS[name])
        found, following = paging.page(request, query, traces, order, "id", fetch_traces)
        return Response(Page([trace_out(trace) for trace in found], following))


class TakenEdge(Struct):
    source: str
    target: str
    count: int


class TraceDetailOut(TraceOut):
    path: list[str]
    edges: list[TakenEdge]
    spans: list[SpanOut]
    scores: list[ScoreOut]


def trace_detail(run: Run) -> TraceDetailOut:
    trace = run.trace
    scores = Score.objects.filter(project_id=trace.project_id, trace_id=trace.trace_id).order_by("created_at")
    return TraceDetailOut(
        **asdict(trace_out(trace)),
        path=shape.path(run.spans),
        edges=[TakenEdge(*edge, count) for edge, count in shape.edges(run.spans).items()],
        spans=[SpanOut(*span_values(span, trace)) for span in run.spans],
        scores=[score_out(score) for score in sql.fetch(scores[:MAX_SCORES_SHOWN])],
    )


class TraceDetail(ProjectView):
    @extend_schema(responses=TraceDetailOut)
    def get(self, request: Request, trace_id: str) -> Response:
        """A run with all its spans, in start order and without their content."""
        return Response(trace_detail(access_run(self.project.pk, trace_id)))


class Conversation(Struct):
    input: list[Message]
    output: list[Message]


class SpanDetailOut(SpanOut):
    input: Any
    output: Any
    attributes: dict[str, Any]
    error: str | None
    messages: Conversation


class SpanDetail(ProjectView):
    @extend_schema(responses=SpanDetailOut)
    def get(self, request: Request, trace_id: str, span_id: str) -> Response:
        """A span with its content, both as sent and read as messages."""
        trace = access_trace(self.project.pk, trace_id)
        span_id = span_id.lower().replace("-", "")
        nearby = pages.Pages()
        for _, number, encoded in pages.read_around(trace, [span_id]):
            nearby.take(number, encoded)
        if span_id not in nearby.spans:
            raise NotFound("No such span.")
        held = content.read_span(self.project.pk, trace.id, span_id)
        messages = Conversation(
            read_messages(values.parse(held.input, exact=True)), read_messages(values.parse(held.output, exact=True))
        )
        fields: list[Any] = [*span_values(nearby.spans[span_id], trace), *content_values(held), messages]
        return Response(SpanDetailOut(*fields))


class WithinQuery(serializers.Serializer):
    q = serializers.CharField(max_length=500)


class Hits(Struct):
    spans: list[str]


class TraceSearch(ProjectView):
    @extend_schema(parameters=[WithinQuery], responses=Hits)
    def get(self, request: Request, trace_id: str) -> Response:
        """The ids of the spans whose name or content holds the text, in start order. Case is ignored."""
        text = checked(WithinQuery, request.query_params)["q"].casefold()
        run = access_run(self.project.pk, trace_id)
        [contents] = content.read_traces(self.project.pk, [run.trace.id])
        in_json = text.replace("\\", "\\\\").replace('"', '\\"')
        hits = []
        for span_id, span in run.by_id.items():
            shown = b" ".join(filter(None, map(values.as_json, astuple(contents.of(span_id)))))
            if text in (span.report.name or "").casefold() or in_json in shown.decode().casefold():
                hits.append(span_id)
        return Response(Hits(hits))
