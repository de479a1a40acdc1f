"""What the web process settles before Django sees a request."""

import asyncio
import json
from collections.abc import Awaitable, Callable
from typing import Any

from django.conf import settings

from operations import health

Message = dict[str, Any]
Receive = Callable[[], Awaitable[Message]]
Send = Callable[[Message], Awaitable[None]]
Application = Callable[[Any, Any, Any], Awaitable[None]]

# Django spools a whole body to disk before it checks a login. Ingest has a larger limit of its own.
MAX_BODY_BYTES: int = settings.DATA_UPLOAD_MAX_MEMORY_SIZE


def with_health(application: Application) -> Application:
    """Answers /api/health whatever the host or scheme, because load balancers probe by address and without TLS."""
    probe: asyncio.Future[dict[str, bool]] | None = None

    async def serve(scope: Message, receive: Receive, send: Send) -> None:
        nonlocal probe
        if scope["path"] not in ("/api/health", "/api/health/"):
            return await application(scope, receive, send)
        # Anyone may ask, so callers share one probe and can't use up the database's connections.
        if probe is None or probe.done():
            probe = asyncio.ensure_future(asyncio.to_thread(health.working_parts))
        failing = [name for name, works in (await asyncio.shield(probe)).items() if not works]
        if not failing:
            return await _reply(send, 200, status="ok", failing=[])
        await _reply(send, 503, status="unavailable", failing=failing, detail=f"Not working: {', '.join(failing)}.")

    return serve


def with_public_scheme(application: Application) -> Application:
    """Behind an https address, a request came by TLS unless the proxy says otherwise.

    A proxy that is not listed as trusted, or sends no header, would otherwise be redirected for ever.
    """

    async def serve(scope: Message, receive: Receive, send: Send) -> None:
        scheme = "http" if (b"x-forwarded-proto", b"http") in scope["headers"] else "https"
        await application({**scope, "scheme": scheme}, receive, send)

    return serve if settings.BASE_URL.startswith("https:") else application


def with_body_limit(application: Application) -> Application:
    """Also gives a chunked body its length, without which Django REST framework reads it as empty."""

    async def serve(scope: Message, receive: Receive, send: Send) -> None:
        body = bytearray()
        while True:
            message = await receive()
            if message["type"] == "http.disconnect":
                return
            body += message.get("body", b"")
            if len(body) > MAX_BODY_BYTES:
                return await _reply(send, 413, detail=f"The request's body is larger than {MAX_BODY_BYTES:,} bytes.")
            if not message.get("more_body"):
                break
        waiting = [{"type": "http.request", "body": bytes(body)}]

        async def replay() -> Message:
            return waiting.pop() if waiting else await receive()

        headers = [header for header in scope["headers"] if header[0] not in (b"content-length", b"transfer-encoding")]
        await application({**scope, "headers": [*headers, (b"content-length", b"%d" % len(body))]}, replay, send)

    return serve


async def _reply(send: Send, code: int, **body: object) -> None:
    headers = [(b"content-type", b"application/json"), (b"cache-control", b"no-store")]
    await send({"type": "http.response.start", "status": code, "headers": headers})
    await send({"type": "http.response.body", "body": json.dumps(body).encode()})
