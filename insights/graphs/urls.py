from django.urls import path

from insights.graphs import views

project_patterns = [
    path("graph", views.GraphView.as_view()),
    path("graph/agents", views.GraphAgentsView.as_view()),
    path("graph/compare", views.ComparisonView.as_view()),
    path("graph/labels", views.LabelsView.as_view()),
    path("graph/mermaid", views.GraphMermaidView.as_view()),
    path("traces/<str:trace_id>/graph", views.RunGraphView.as_view()),
    path("traces/<str:trace_id>/graph/mermaid", views.RunMermaidView.as_view()),
    path("traces/<str:trace_id>/graph/steps/<str:span_id>", views.StepStateView.as_view()),
]
