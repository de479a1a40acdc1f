"""The addresses that clients send to."""

from django.urls import path

from ingest import views

urlpatterns = [
    path("v1/events", views.wakeline_events),
    path("v1/traces", views.otlp_traces),
    path("api/public/otel/v1/traces", views.otlp_traces),
    path("info", views.langsmith_info),
    path("runs", views.langsmith_run),
    path("runs/batch", views.langsmith_batch),
    path("runs/multipart", views.langsmith_multipart),
    path("runs/<str:run_id>", views.langsmith_run),
    path("feedback", views.langsmith_feedback),
    path("v3/segment", views.skywalking_segments),
    path("v3/segments", views.skywalking_segments),
    path("v3/management/reportProperties", views.skywalking_aside),
    path("v3/management/keepAlive", views.skywalking_aside),
    path("v3/logs", views.skywalking_aside),
]
