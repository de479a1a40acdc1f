from django.urls import path

from ingest import api, routes

urlpatterns = routes.urlpatterns

project_patterns = [
    path("pipeline", api.PipelineView.as_view()),
    path("pipeline/problems", api.ProblemList.as_view()),
    path("pipeline/problems/<int:problem_id>/retry", api.Retry.as_view()),
    path("reprice", api.Reprice.as_view()),
]
