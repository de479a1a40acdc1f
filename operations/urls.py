from django.urls import path

from operations import api
from operations.metrics import urls as metrics

project_patterns = [
    path("data", api.DataView.as_view()),
    path("data/preview", api.PreviewView.as_view()),
    path("erasures", api.ErasuresView.as_view()),
    *metrics.project_patterns,
]
urlpatterns = metrics.urlpatterns
