"""The routes that clients send to. They are plain views: DRF would read a chunked body as empty."""

import logging
from collections.abc import Callable, Coroutine
from functools import partial, wraps
from typing import Any

import msgspec
from django.db import Error
from django.http import HttpRequest, HttpResponse
from django.views.decorators.csrf import csrf_exempt

from alerts import brake
from ingest import refusals
from ingest.accepting import accept, authorise
from ingest.protocols import events, langsmith, otlp, skywalking
from ingest.protocols.errors import Refused
from tenants.access import KeyGrant
from tenants.db import tenant
from traces import scores
from traces.records import Delivery

logger = logging.getLogger(__name__)

View = Callable[..., Coroutine[Any, Any, HttpResponse]]
Wording = Callable[[str, str], tuple[bytes, str]]

# OpenTelemetry's exporters drop a batch at once if told to wait past their deadline, which can be 5 s.
RETRY_AFTER_S = 1
# LangSmith's background sender tries only four times, however long it is told to wait.
LANGSMITH_RETRY_AFTER_S = 10
UNREAD = "wakeline.unread"  # why `ingest/asgi.py` did not read the body
MAX_REASONS = 100


def _json(value: object, status: int = 202) -> HttpResponse:
    return HttpResponse(msgspec.json.encode(value), "application/json", status)


def _plain_refusal(message: str, content_type: str) -> tuple[bytes, str]:
    return msgspec.json.encode({"detail": message}), "application/json"


def receives(
    *methods: str, wording: Wording = _plain_refusal, retry_after_s: int = RETRY_AFTER_S
) -> Callable[[View], View]:
    """Checks the method and the key, and words each refusal as the protocol does."""

    def decorate(view: View) -> View:
        @wraps(view)
        async def checked(request: HttpRequest, **arguments: Any) -> HttpResponse:
            grant = None
            try:
                if UNREAD in request.META:
                    raise request.META[UNREAD]
                grant = await authorise(request.headers)
                if request.method not in methods:
                    raise Refused(405, f"Use {' or '.join(methods)} here.")
                return await view(request, grant, **arguments)
            except Refused as refusal:
                status, message = refusal.status, refusal.message
                if grant:
                    await refusals.note(grant.project, "refused", f"{status}: {message}")
            except Error as error:
                # Not 500, which OpenTelemetry's exporters don't retry.
                logger.error("Can't store a batch: %s", type(error).__name__)
                status, message = 503, "The database can't take this now. Try again soon."
            response = HttpResponse(*wording(message, request.META.get("CONTENT_TYPE", "")), status)
            if status in (429, 503):
                response["Retry-After"] = retry_after_s
            elif status == 405:
                response["Allow"] = ", ".join(methods)
            return response

        return csrf_exempt(checked)

    return decorate


@receives("POST")
async def wakeline_events(request: HttpRequest, grant: KeyGrant) -> HttpResponse:
    delivery = await accept(request, grant, events.decode)
    return _json(_receipt(delivery) | {"brake": await brake.answer(grant, delivery.asks)})


def _receipt(delivery: Delivery) -> dict[str, Any]:
    return {
        "accepted": len(delivery.events),
        "rejected": delivery.rejected,
        "warnings": delivery.warnings[:MAX_REASONS],
    }


@receives("POST", wording=otlp.refusal)
async def otlp_traces(request: HttpRequest, grant: KeyGrant) -> HttpResponse:
    delivery = await accept(request, grant, otlp.decode)
    return HttpResponse(*otlp.reply(delivery, request.META.get("CONTENT_TYPE", "")))


@receives("POST")
async def skywalking_segments(request: HttpRequest, grant: KeyGrant) -> HttpResponse:
    return _json(_receipt(await accept(request, grant, skywalking.decode)), 200)


@receives("POST")
async def skywalking_aside(request: HttpRequest, grant: KeyGrant) -> HttpResponse:
    """Agents also announce themselves and send logs. Neither is kept, but they complain if nobody answers."""
    return _json({}, 200)


@receives("GET")
async def langsmith_info(request: HttpRequest, grant: KeyGrant) -> HttpResponse:
    return _json(langsmith.INFO, 200)


@receives("POST", retry_after_s=LANGSMITH_RETRY_AFTER_S)
async def langsmith_multipart(request: HttpRequest, grant: KeyGrant) -> HttpResponse:
    return _json(_receipt(await accept(request, grant, langsmith.decode_multipart)))


@receives("POST", retry_after_s=LANGSMITH_RETRY_AFTER_S)
async def langsmith_batch(request: HttpRequest, grant: KeyGrant) -> HttpResponse:
    return _json(_receipt(await accept(request, grant, langsmith.decode_batch)))


@receives("POST")
async def langsmith_feedback(request: HttpRequest, grant: KeyGrant) -> HttpResponse:
    return _json(_receipt(await accept(request, grant, langsmith.decode_feedback)), 200)


@receives("POST", "PATCH")
async def langsmith_run(request: HttpRequest, grant: KeyGrant, run_id: str | None = None) -> HttpResponse:
    return _json(_receipt(await accept(request, grant, partial(_single_run, grant.project_id, run_id), queries=True)))


def _single_run(project_id: int, run_id: str | None, body: bytes, content_type: str) -> Delivery:
    """Its address is noted at once, because its children and its end may name no trace and come before the digest."""
    with tenant(project_id):
        delivery = langsmith.decode_run(body, run_id, lambda run: scores.traces_of(project_id, [run]).get(run))
        scores.note_runs(project_id, {event.report.span_id: event.trace_id for event in delivery.events})
    return delivery
