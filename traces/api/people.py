"""Threads and end users."""

from datetime import datetime
from typing import Literal

from django.db.models import BooleanField, Q
from django.db.models.expressions import RawSQL
from drf_spectacular.utils import extend_schema
from msgspec import Struct
from rest_framework import serializers
from rest_framework.exceptions import NotFound
from rest_framework.request import Request
from rest_framework.response import Response

from tenants.api import Page, ProjectView, checked
from traces import sql, users
from traces.api import paging
from traces.api.queries import PageQuery, RangeQuery, sort_field, text_field
from traces.api.shapes import TraceOut, UsageOut, cost_of, trace_out, usage_of
from traces.heads import fetch_traces
from traces.masks import stored_id
from traces.models import STATUSES, Thread, Trace, thread_status
from traces.rollups import Dimension, Range, Sums

_SORTS = {"last_at": "last_at", "cost_usd": "cost", "runs": "runs", "tokens": "tokens"}
# A user with more has so many threads that walking all in order fills a page sooner than looking each one up.
MANY_RUNS = 20_000


class ThreadOut(Struct):
    id: str
    status: Literal["running", "waiting", "completed", "failed"]
    runs: int
    tokens: int | None  # null where there were calls and none gave its usage
    model_calls: int
    unpriced_calls: int
    cost_usd: str | None
    last_at: datetime
    waiting_since: datetime | None
    last_run: TraceOut


def _threads_out(project_id: int, threads: list[Thread]) -> list[ThreadOut]:
    newest = Trace.objects.filter(project_id=project_id, id__any=sql.array(t.last_trace_number for t in threads))
    runs = {trace.id: trace_out(trace) for trace in fetch_traces(newest)}
    return [
        ThreadOut(
            thread.thread_id,
            thread_status(thread.status),  # type: ignore[arg-type]
            thread.runs,
            thread.tokens or (None if thread.model_calls else 0),
            thread.model_calls,
            thread.unpriced_calls,
            cost_of(thread.cost, thread.model_calls, thread.unpriced_calls),
            thread.last_at,
            run.ended_at if thread.status == "interrupted" else None,
            run,
        )
        for thread in threads
        if (run := runs.get(thread.last_trace_number))
    ]


def _of_user(project_id: int, user_id: str) -> Q:
    runs = Trace.objects.filter(project_id=project_id, user_id=user_id)
    if runs[MANY_RUNS:].exists():
        return Q(thread_id__in=runs.values("thread_id"))
    # As an array, or Postgres would walk all threads in order, hoping to meet a busy user's soon.
    named = "thread_id = ANY(ARRAY(SELECT thread_id FROM traces_trace WHERE project_id = %s AND user_id = %s))"
    return Q(RawSQL(named, [project_id, user_id], output_field=BooleanField()))


class ThreadQuery(RangeQuery, PageQuery):
    status = serializers.ChoiceField(["running", "waiting", "completed", "failed"], required=False)
    user_id = text_field()
    sort = sort_field(_SORTS, "-last_at")


class ThreadList(ProjectView):
    @extend_schema(operation_id="threads_list", parameters=[ThreadQuery], responses=Page[ThreadOut])
    def get(self, request: Request) -> Response:
        """Conversations. The range is on the start of each one's newest run; the sums cover all its runs."""
        query = checked(ThreadQuery, request.query_params)
        threads = Thread.objects.filter(project=self.project)
        if "status" in query:
            threads = threads.filter(status__in=[s for s in STATUSES if thread_status(s) == query["status"]])
        if "user_id" in query:
            threads = threads.filter(_of_user(self.project.pk, stored_id(self.project, query["user_id"])))
        if "from" in query:
            threads = threads.filter(last_at__gte=query["from"])
        if "to" in query:
            threads = threads.filter(last_at__lt=query["to"])
        name = query["sort"].removeprefix("-")
        order = query["sort"].replace(name, _SORTS[name])
        found, following = paging.page(request, query, threads, order, "last_trace_number")
        return Response(Page(_threads_out(self.project.pk, found), following))


class ThreadDetail(ProjectView):
    @extend_schema(responses=ThreadOut)
    def get(self, request: Request, thread_id: str) -> Response:
        """One conversation. `traces?thread_id=…&sort=started_at` lists its turns."""
        found = _threads_out(
            self.project.pk,
            list(Thread.objects.filter(project=self.project, thread_id=stored_id(self.project, thread_id))),
        )
        if not found:
            raise NotFound("No such thread.")
        return Response(found[0])


class EndUser(UsageOut):
    id: str
    traces: int
    errors: int
    last_at: datetime | None


class UserQuery(RangeQuery, PageQuery):
    sort = sort_field(users.SORTS, "-cost_usd")


class UserList(ProjectView):
    @extend_schema(parameters=[UserQuery], responses=Page[EndUser])
    def get(self, request: Request) -> Response:
        """The agents' end users with what they did in the range, dearest first."""
        query = checked(UserQuery, request.query_params)
        offset, limit = paging.position(query, "users") or 0, query["limit"]
        during = Range(self.project.pk, query.get("from"), query.get("to"))
        ranked = users.ranked(during, query["sort"], offset, limit + 1)
        summed, last = during.read(Dimension.USER, by=["key"], key=ranked), users.last_active(self.project.pk, ranked)
        shown = ((name, summed.get((name,), Sums())) for name in ranked[:limit])
        results = [EndUser(*usage_of(sums), name, sums.count, sums.errors, last[name]) for name, sums in shown]
        return Response(
            Page(results, paging.next_page(request, offset + limit, "users") if len(ranked) > limit else None)
        )
