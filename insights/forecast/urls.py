from django.urls import path

from insights.forecast.views import ForecastView

project_patterns = [path("forecast", ForecastView.as_view())]
