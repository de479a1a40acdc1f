"""The two addresses that Prometheus scrapes. Its client library loads at the first scrape."""

from collections.abc import Iterable
from types import SimpleNamespace
from typing import Any

from django.conf import settings
from django.http import HttpResponse
from django.utils.crypto import constant_time_compare
from drf_spectacular.utils import extend_schema
from rest_framework.exceptions import AuthenticationFailed, NotFound
from rest_framework.request import Request
lazy from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, generate_latest

from tenants.access import Actor, secret_from
from tenants.api import OpenView, ProjectView
lazy from operations.metrics.agents import project_metrics
lazy from operations.metrics.service import platform_metrics

_TEXT = {(200, "text/plain"): str}


def _exposition(metrics: Iterable[Any]) -> HttpResponse:
    collector: Any = SimpleNamespace(collect=lambda: metrics)
    return HttpResponse(generate_latest(collector), content_type=CONTENT_TYPE_PLAIN_0_0_4)


class ProjectMetrics(ProjectView):
    @extend_schema(responses=_TEXT)
    def get(self, request: Request) -> HttpResponse:
        """Runs, steps, transitions, latency, tokens and cost in Prometheus's text format."""
        return _exposition(project_metrics(self.project.pk))


class PlatformMetrics(OpenView):
    authentication_classes = ()  # no tenant's key or login opens this

    def get_authenticate_header(self, request: Request) -> str:
        return "Bearer"

    def admit(self, actor: Actor | None, method: str) -> None:
        if not settings.METRICS_TOKEN:
            raise NotFound("Set WAKELINE_METRICS_TOKEN to turn on the platform's metrics.")
        if not constant_time_compare(secret_from(self.request.headers) or "", settings.METRICS_TOKEN):
            raise AuthenticationFailed("Send WAKELINE_METRICS_TOKEN as a bearer token.")

    @extend_schema(operation_id="get_platform_metrics", responses=_TEXT)
    def get(self, request: Request) -> HttpResponse:
        """Ingest, the inbox, the alert outbox and sockets, for the operator."""
        return _exposition(platform_metrics())
