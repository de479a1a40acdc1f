"""Why a run cost N times the median."""

from drf_spectacular.utils import extend_schema
from msgspec import Struct
from rest_framework.request import Request
from rest_framework.response import Response

from insights.findings.breakdown import Share, breakdown
from insights.findings.norms import norms_of
from tenants.api import ProjectView
from traces.api.shapes import UsageOut, cost_of, usage_of
from traces.api.traces import access_run
from traces.prices import dollars


class NodeShare(UsageOut):
    """The usual values are null while the agent has no history."""

    node: str | None  # null for calls outside any node
    span_id: str | None  # its dearest call
    visits: int
    usual_visits: float | None
    usual_cost_usd: str | None
    extra_cost_usd: str | None
    reason: str | None


class CostBreakdown(Struct):
    cost_usd: str | None
    median_usd: str | None
    times_median: float | None
    runs: int
    nodes: list[NodeShare]


def _shown(share: Share, compared: bool) -> NodeShare:
    own = share.node or None, share.dearest.report.span_id if share.dearest else None, share.visits
    unknown = None, None, None, None
    usual = round(share.usual_visits, 2), dollars(share.usual_cost), dollars(share.extra), share.reason
    return NodeShare(*usage_of(share.spent), *own, *(usual if compared else unknown))


class CostView(ProjectView):
    @extend_schema(responses=CostBreakdown)
    def get(self, request: Request, trace_id: str) -> Response:
        """A run's cost by node beside its agent's usual, the largest excess first."""
        run = access_run(self.project.pk, trace_id)
        trace = run.trace
        [norms] = norms_of([trace], fresh=True)
        median = round(norms.cost.median) if norms.cost else None
        return Response(
            CostBreakdown(
                cost_usd=cost_of(trace.cost, trace.model_calls, trace.unpriced_calls),
                median_usd=None if median is None else dollars(median),
                times_median=round(trace.cost / median, 2) if median and trace.cost is not None else None,
                runs=norms.runs,
                nodes=[_shown(share, median is not None) for share in breakdown(run, norms)],
            )
        )
