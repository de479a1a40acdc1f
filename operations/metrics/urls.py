from django.urls import path

from operations.metrics.views import PlatformMetrics, ProjectMetrics

project_patterns = [path("metrics", ProjectMetrics.as_view())]
urlpatterns = [path("api/metrics", PlatformMetrics.as_view())]
