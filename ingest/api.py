"""What the pipeline is doing, and what it could not do."""

from datetime import datetime
from typing import Any, Literal, cast

from django.db import transaction
from drf_spectacular.utils import extend_schema
from msgspec import Struct
from rest_framework.exceptions import NotFound
from rest_framework.request import Request
from rest_framework.response import Response

from ingest import inbox
from ingest.models import Batch, Refusal
from ingest.waking import wake
from tenants import audit
from tenants.api import Page, ProjectView, checked
from traces import sql
from traces.api.queries import RangeQuery
from traces.clock import microseconds
from traces.summary import MAX_BIGINT

MAX_PROBLEMS = 200


class Pipeline(Struct):
    pending: int  # the sum of the next two
    waiting_batches: int
    unindexed_traces: int
    failed: int
    oldest_pending_s: float | None


def pipeline(project_id: int) -> Pipeline:
    # One statement sees one moment, so work that moves from the inbox to the follow-up is never missed.
    [(waiting, unindexed, failed, age)] = sql.run(
        "SELECT count(*) - count(failure), (SELECT count(*) FROM traces_followup WHERE project_id = %(id)s),"
        " count(failure), extract(epoch FROM now() - min(received_at) FILTER (WHERE failure IS NULL))::float8"
        " FROM ingest_batch WHERE project_id = %(id)s",
        {"id": project_id},
    )
    return Pipeline(waiting + unindexed, waiting, unindexed, failed, age)


class PipelineView(ProjectView):
    @extend_schema(responses=Pipeline)
    def get(self, request: Request) -> Response:
        """Work accepted but not yet digested and indexed, and batches set aside."""
        return Response(pipeline(self.project.pk))


class IngestProblem(Struct):
    id: int | None  # of a batch that can be retried
    kind: Literal["set_aside", "refused", "rejected", "changed"]
    reason: str
    count: int
    at: datetime
    retryable: bool


class ProblemList(ProjectView):
    @extend_schema(responses=Page[IngestProblem])
    def get(self, request: Request) -> Response:
        """Batches set aside, then requests refused and spans rejected or changed, each newest first."""
        batches = Batch.objects.filter(project=self.project, failure__isnull=False).defer("body").order_by("-id")
        problems = [
            IngestProblem(batch.id, "set_aside", batch.failure or "", batch.reports, batch.received_at, True)
            for batch in batches[:MAX_PROBLEMS]
        ]
        for kind, reason, count, at in (
            Refusal.objects.filter(project=self.project).order_by("-at").values_list("kind", "reason", "count", "at")
        ):
            problems.append(IngestProblem(None, cast(Any, kind), reason, count, at, False))
        return Response(Page(problems))


class Retry(ProjectView):
    @extend_schema(request=None, responses={202: Pipeline})
    def post(self, request: Request, problem_id: int) -> Response:
        """Puts a batch that was set aside back in the inbox."""
        if not Batch.objects.filter(project=self.project, id=problem_id, failure__isnull=False).update(failure=None):
            raise NotFound("No such batch is set aside.")
        audit.record(self.actor, "batch.retried", self.project, problem_id)
        transaction.on_commit(lambda: wake("digest", [self.project.pk]))
        return Response(pipeline(self.project.pk), status=202)


class Reprice(ProjectView):
    @extend_schema(request=RangeQuery, responses={202: Pipeline})
    def post(self, request: Request) -> Response:
        """Prices the calls that ended in a range again. Totals and budgets follow, as `pipeline` drains."""
        given = checked(RangeQuery, request.data)
        start_us = microseconds(given["from"]) if "from" in given else 0
        end_us = microseconds(given["to"]) if "to" in given else MAX_BIGINT
        inbox.post_repricing(self.project.pk, start_us, end_us)
        audit.record(
            self.actor, "prices.applied", self.project, "calls", **{k: v.isoformat() for k, v in given.items()}
        )
        return Response(pipeline(self.project.pk), status=202)
