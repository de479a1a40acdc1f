"""Caps request bodies, and calls the ingest views directly.

Django would buffer any body whole before a view could refuse it, and its middleware costs a small batch ten times what
storing it does. Ingest needs none of it: no session, no cookie, no page.
"""

from collections.abc import Awaitable, Callable
from contextlib import suppress
from io import BytesIO
from typing import Any

from django.core.handlers.asgi import ASGIRequest
from django.db import Error
from django.http import HttpResponse, JsonResponse
from django.urls import Resolver404, ResolverMatch, resolve

from ingest import routes
from ingest.accepting import authorise
from ingest.protocols.errors import Refused
from ingest.protocols.limits import MAX_BODY_BYTES
from ingest.views import UNREAD

Receive = Callable[[], Awaitable[Any]]
Send = Callable[[Any], Awaitable[None]]
Application = Callable[[Any, Receive, Send], Awaitable[None]]

MAX_OTHER_BODY_BYTES = 4_000_000  # forms and settings
# Of ingest bodies held by one process. Past it, senders are asked to come back.
MAX_HELD_BYTES = 8 * MAX_BODY_BYTES

_FIXED = {f"/{route.pattern}": resolve(f"/{route.pattern}", routes) for route in routes.urlpatterns}  # type: ignore[arg-type]


class ClientLeft(Exception):
    pass


def with_ingest(django: Application) -> Application:
    held = 0

    async def application(scope: Any, receive: Receive, send: Send) -> None:
        nonlocal held
        with suppress(ClientLeft):
            match = _route(scope["path"])
            if match is None:
                return await _pass_on(django, scope, receive, send)
            body = BytesIO()
            request = ASGIRequest(scope, body)
            try:
                await authorise(request.headers)  # nothing is read from a stranger
                if held > MAX_HELD_BYTES:
                    raise Refused(503, "The server is busy. Try again soon.")
                await _read(receive, body, MAX_BODY_BYTES)
            except (Refused, Error) as error:
                request.META[UNREAD] = error  # the view words it as its protocol does
            size = body.getbuffer().nbytes
            held += size
            try:
                await _reply(await match.func(request, **match.kwargs), send)
            finally:
                held -= size

    return application


def _route(path: str) -> ResolverMatch | None:
    if path in _FIXED or not path.startswith("/runs/"):
        return _FIXED.get(path)
    try:
        return resolve(path, routes)  # type: ignore[arg-type]
    except Resolver404:
        return None


async def _read(receive: Receive, body: BytesIO, limit: int) -> None:
    """Stops just past the limit."""
    more = True
    while more and body.tell() <= limit:
        message = await receive()
        if message["type"] == "http.disconnect":
            raise ClientLeft
        body.write(message.get("body", b""))
        more = message.get("more_body", False)
    body.seek(0)


async def _pass_on(django: Application, scope: Any, receive: Receive, send: Send) -> None:
    body = BytesIO()
    await _read(receive, body, MAX_OTHER_BODY_BYTES)
    if body.getbuffer().nbytes > MAX_OTHER_BODY_BYTES:
        refusal = {"detail": f"The body is larger than {MAX_OTHER_BODY_BYTES:,} bytes."}
        return await _reply(JsonResponse(refusal, status=413), send)
    unread = [{"type": "http.request", "body": body.getvalue()}]

    async def replay() -> Any:
        return unread.pop() if unread else await receive()

    await django(scope, replay, send)


async def _reply(response: HttpResponse, send: Send) -> None:
    response["Content-Length"] = len(response.content)
    response["X-Content-Type-Options"] = "nosniff"
    headers = [(name.encode(), value.encode()) for name, value in response.items()]
    await send({"type": "http.response.start", "status": response.status_code, "headers": headers})
    await send({"type": "http.response.body", "body": response.content})
