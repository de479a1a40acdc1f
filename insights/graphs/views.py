from typing import Any

from django.http import HttpResponse
from drf_spectacular.utils import extend_schema
from msgspec import Struct
from rest_framework import serializers
from rest_framework.exceptions import NotFound
from rest_framework.request import Request
from rest_framework.response import Response

from insights.graphs import labels
from insights.graphs.comparison import GraphComparison, compare
from insights.graphs.mermaid import flowchart
from insights.graphs.selection import Selection
from insights.graphs.single import RunGraph, run_graph
from insights.graphs.state import StepState, step_state
from insights.graphs.summed import AgentGraph, agent_graph
from insights.graphs.versions import GraphAgent, list_agents
from insights.models import NodeLabel
from tenants.api import Page, ProjectView, checked
from traces.api.queries import RangeQuery, TimeField, text_field
from traces.api.traces import access_run
from traces.rollups import Range
from traces.text import MAX_LABEL, label

MERMAID = {(200, "text/plain"): str}


class GraphQuery(RangeQuery):
    agent = text_field(help_text="The busiest one, unless given.")
    version = text_field(help_text="A version from `graph/agents`. All of them, unless given.")


class ComparisonQuery(GraphQuery):
    base_version = text_field()
    base_from = TimeField(help_text="With no base time at all, the base has the same range.")
    base_to = TimeField()

    def validate(self, values: dict[str, Any]) -> dict[str, Any]:
        if not any(name.startswith("base_") for name in values):
            raise serializers.ValidationError("Give `base_version`, or `base_from` and `base_to`, to compare with.")
        if "base_from" in values and "base_to" in values and values["base_from"] > values["base_to"]:
            raise serializers.ValidationError({"base_to": "This is before `base_from`."})
        return super().validate(values)


def _select(project_id: int, query: dict[str, Any]) -> Selection:
    agent = query.get("agent") or next((agent.name for agent in list_agents(project_id)), "")
    return Selection(Range(project_id, query.get("from"), query.get("to")), label(agent), query.get("version"))


class GraphView(ProjectView):
    @extend_schema(parameters=[GraphQuery], responses=AgentGraph)
    def get(self, request: Request) -> Response:
        """An agent's graph, summed over its runs."""
        return Response(agent_graph(_select(self.project.pk, checked(GraphQuery, request.query_params))))


class GraphMermaidView(ProjectView):
    @extend_schema(parameters=[GraphQuery], responses=MERMAID)
    def get(self, request: Request) -> HttpResponse:
        return _mermaid(agent_graph(_select(self.project.pk, checked(GraphQuery, request.query_params))))


class GraphAgentsView(ProjectView):
    @extend_schema(responses=Page[GraphAgent])
    def get(self, request: Request) -> Response:
        return Response(Page(list_agents(self.project.pk)))


class ComparisonView(ProjectView):
    @extend_schema(parameters=[ComparisonQuery], responses=GraphComparison)
    def get(self, request: Request) -> Response:
        """What changed from the base (`before`) to the selected runs (`after`)."""
        query = checked(ComparisonQuery, request.query_params)
        selected = _select(self.project.pk, query)
        base = selected._replace(version=query.get("base_version", selected.version))
        if "base_from" in query or "base_to" in query:
            base = base._replace(during=Range(self.project.pk, query.get("base_from"), query.get("base_to")))
        return Response(compare(base, selected))


class RunGraphView(ProjectView):
    @extend_schema(responses=RunGraph)
    def get(self, request: Request, trace_id: str) -> Response:
        """One run's way through its graph."""
        return Response(run_graph(access_run(self.project.pk, trace_id)))


class RunMermaidView(ProjectView):
    @extend_schema(responses=MERMAID)
    def get(self, request: Request, trace_id: str) -> HttpResponse:
        return _mermaid(run_graph(access_run(self.project.pk, trace_id)))


class StepStateView(ProjectView):
    @extend_schema(responses=StepState)
    def get(self, request: Request, trace_id: str, span_id: str) -> Response:
        """The state before and after one of the run's steps, and the difference."""
        state = step_state(access_run(self.project.pk, trace_id), span_id.lower())
        if state is None:
            raise NotFound("This run has no such step.")
        return Response(state)


def _mermaid(graph: AgentGraph | RunGraph) -> HttpResponse:
    return HttpResponse(flowchart(graph.nodes, graph.edges), content_type="text/plain; charset=utf-8")


class StatusLabel(Struct):
    node: str
    name: str
    icon: str
    from_ui: bool


class LabelsQuery(serializers.Serializer):
    agent = serializers.CharField(max_length=MAX_LABEL, trim_whitespace=False)


class LabelQuery(LabelsQuery):
    node = serializers.CharField(max_length=MAX_LABEL, trim_whitespace=False, help_text="Or __start__, __end__ or *.")


class LabelForm(LabelQuery):
    name = serializers.CharField(max_length=MAX_LABEL)
    icon = serializers.CharField(max_length=MAX_LABEL, allow_blank=True, default="")


class LabelsView(ProjectView):
    """What a thread's status says while a node runs."""

    @extend_schema(parameters=[LabelsQuery], responses=Page[StatusLabel])
    def get(self, request: Request) -> Response:
        rows = NodeLabel.objects.filter(project=self.project, **checked(LabelsQuery, request.query_params))
        return Response(Page([_shown(row) for row in rows.order_by("node")]))

    @extend_schema(request=LabelForm, responses=StatusLabel)
    def put(self, request: Request) -> Response:
        return Response(_shown(labels.set_label(self.project, self.actor, **checked(LabelForm, request.data))))

    @extend_schema(parameters=[LabelQuery], responses={204: None})
    def delete(self, request: Request) -> Response:
        """Returns to the label from `watch`, or to the default."""
        labels.reset_label(self.project, self.actor, **checked(LabelQuery, request.query_params))
        return Response(status=204)


def _shown(row: NodeLabel) -> StatusLabel:
    return StatusLabel(row.node, row.name, row.icon, row.from_ui)
