"""What the web process settles before Django sees a request."""

import asyncio
import json
from typing import Any

from django.conf import settings

from ingest.asgi import Application, Receive, Send
from operations import health


def with_health(application: Application) -> Application:
    """Answers /api/health whatever the host or scheme, because load balancers probe by address and without TLS."""
    probe: asyncio.Future[dict[str, bool]] | None = None

    async def serve(scope: Any, receive: Receive, send: Send) -> None:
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

    async def serve(scope: Any, receive: Receive, send: Send) -> None:
        scheme = "http" if (b"x-forwarded-proto", b"http") in scope["headers"] else "https"
        await application({**scope, "scheme": scheme}, receive, send)

    return serve if settings.BASE_URL.startswith("https:") else application


async def _reply(send: Send, code: int, **body: object) -> None:
    headers = [(b"content-type", b"application/json"), (b"cache-control", b"no-store")]
    await send({"type": "http.response.start", "status": code, "headers": headers})
    await send({"type": "http.response.body", "body": json.dumps(body).encode()})
