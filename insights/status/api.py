"""A thread's status over HTTP, and the tokens for it."""

from datetime import UTC, datetime
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from drf_spectacular.utils import extend_schema
from msgspec import Struct
from rest_framework import serializers
from rest_framework.exceptions import NotFound
from rest_framework.request import Request
from rest_framework.response import Response

from insights.status import tokens
from insights.status.reading import StatusQuery, ThreadStatus, read_status
from tenants.access import secret_from
from tenants.api import OpenView, ProjectView, checked

_PREFLIGHT = {
    "Access-Control-Allow-Methods": "GET",
    "Access-Control-Allow-Headers": "Authorization, Content-Type",
    "Access-Control-Max-Age": "7200",
}


class StatusView(OpenView):
    authentication_classes = ()  # the handler checks the key or token, and a login counts for nothing

    def dispatch(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponseBase:
        preflight = request.method == "OPTIONS"
        response = HttpResponse(status=204, headers=_PREFLIGHT) if preflight else super().dispatch(request, **kwargs)
        response["Cache-Control"] = "no-store"
        # A page can't read the answer to a key, so that nobody ships one to browsers and finds that it works.
        secret = secret_from(request.headers)
        if secret is None or tokens.is_token(secret):
            response["Access-Control-Allow-Origin"] = "*"
        return response

    def get_authenticate_header(self, request: Request) -> str:
        return "Bearer"

    @extend_schema(parameters=[StatusQuery], responses=ThreadStatus)
    def get(self, request: Request, thread_id: str) -> Response:
        """Where a thread's newest run is now. Takes a `read` key or a thread token."""
        project = tokens.access_thread(secret_from(request.headers), request.query_params.get("token"), thread_id)
        query = checked(StatusQuery, request.query_params)
        status = read_status(project, thread_id, query.get("after"), query.get("since"))
        if status is None:
            raise NotFound("This thread has no such run yet.")
        return Response(status)


class ThreadTokenRequest(serializers.Serializer):
    thread_id = serializers.CharField(trim_whitespace=False)
    expires_in_s = serializers.IntegerField(min_value=1, max_value=tokens.MAX_LIFE_S, default=tokens.DEFAULT_LIFE_S)


class ThreadToken(Struct):
    token: str
    expires_at: datetime


class TokenView(ProjectView):
    needs = {"POST": "read"}  # the token can do less than its minter

    @extend_schema(request=ThreadTokenRequest, responses={201: ThreadToken})
    def post(self, request: Request) -> Response:
        """Mints a token with which a browser can follow one thread's status. The thread need not exist yet."""
        wish = checked(ThreadTokenRequest, request.data)
        token, expires = tokens.mint(self.project, self.actor, wish["thread_id"], wish["expires_in_s"])
        return Response(ThreadToken(token, datetime.fromtimestamp(expires, UTC)), status=201)
