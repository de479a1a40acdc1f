"""Mounts what each app's urls.py exports."""

from importlib import import_module
from typing import Any

from django.urls import include, path

# The front end is last: it answers every address that is left.
_APPS = ["tenants", "traces", "insights", "alerts", "ingest", "operations", "frontend"]
_modules = [import_module(f"{app}.urls") for app in _APPS]


def _gather(name: str) -> list[Any]:
    return [pattern for module in _modules for pattern in getattr(module, name, [])]


urlpatterns = [
    path("api/v1/projects/<slug:org>/<slug:project>/", include(_gather("project_patterns"))),
    *_gather("urlpatterns"),
]
socket_patterns = _gather("socket_patterns")
