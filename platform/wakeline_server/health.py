"""GET /api/health, answered ahead of Django because load balancers probe by address and without TLS."""

import asyncio
import json

from asgiref.typing import ASGI3Application, ASGIReceiveCallable, ASGISendCallable, Scope

from operations import health


def with_health(application: ASGI3Application) -> ASGI3Application:
    probe: asyncio.Future[dict[str, bool]] | None = None

    async def serve(scope: Scope, receive: ASGIReceiveCallable, send: ASGISendCallable) -> None:
        nonlocal probe
        if scope["type"] != "http" or scope["path"] not in ("/api/health", "/api/health/"):
            return await application(scope, receive, send)
        # Anyone may ask, so callers share one probe and can't use up the database's connections.
        if probe is None or probe.done():
            probe = asyncio.ensure_future(asyncio.to_thread(health.working_parts))
        parts = await asyncio.shield(probe)
        failing = [name for name, works in parts.items() if not works]
        reply = {"status": "ok"}
        if failing:
            reply = {"status": "unavailable", "detail": f"Not working: {', '.join(failing)}."}
        body = json.dumps({**reply, "failing": failing}).encode()
        headers = [(b"content-type", b"application/json"), (b"cache-control", b"no-store")]
        status = 503 if failing else 200
        await send({"type": "http.response.start", "status": status, "headers": headers, "trailers": False})
        await send({"type": "http.response.body", "body": body, "more_body": False})

    return serve
