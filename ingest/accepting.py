"""Takes a request from its key to the inbox."""

import asyncio
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor

from django.db import close_old_connections
from django.http import HttpRequest

from ingest import inbox, quota, refusals
from ingest.intake import intake, with_database
from ingest.protocols.compression import decompress
from ingest.protocols.errors import Refused
from ingest.protocols.limits import MAX_BODY_BYTES
from tenants.access import KeyGrant, cached_key, key_for, secret_from
from tenants.recent import Recent
from traces.records import Delivery

Decoder = Callable[[bytes, str], Delivery]

# A smaller body is translated in the event loop, which is quicker than handing it to a thread.
INLINE_BYTES = 100_000
# A larger one, or one that waits for queries or custom patterns, is kept out of the way of ordinary ones.
SLOW_BYTES = 8_000_000

# Threads share a core, so more would only multiply memory and cost switches.
_translator = ThreadPoolExecutor(1, "translate")
_slow_translators = ThreadPoolExecutor(2, "translate-slow")
_heard: Recent[bool] = Recent()


async def authorise(headers: Mapping[str, str]) -> KeyGrant:
    secret = secret_from(headers) or headers.get("authentication")  # where SkyWalking's agents put it
    if not secret:
        raise Refused(401, "Send an API key, as `Authorization: Bearer KEY` or `x-api-key: KEY`.")
    grant = cached_key(secret) or await with_database(key_for, secret)
    if grant is None:
        raise Refused(401, "This API key is unknown or revoked.")
    if "ingest" not in grant.scopes:
        raise Refused(403, "This key lacks the ingest scope.")
    return grant


async def accept(request: HttpRequest, grant: KeyGrant, decode: Decoder, *, queries: bool = False) -> Delivery:
    """Returns once the request is committed. `queries` says that `decode` may use the database."""
    full_traces = await quota.admit(grant)
    body = request.read()
    if len(body) > MAX_BODY_BYTES:
        raise Refused(413, f"The body is larger than {MAX_BODY_BYTES:,} bytes. Send smaller batches.")
    encoding, content_type = (request.META.get(name, "") for name in ("HTTP_CONTENT_ENCODING", "CONTENT_TYPE"))

    def translate() -> tuple[Delivery, inbox.Posting | None]:
        try:
            delivery = decode(decompress(body, encoding), content_type)
        finally:
            if queries:
                close_old_connections()
        if full_traces:
            quota.reject_overflow(delivery, full_traces)
        delivery.alive = [trace_id for trace_id in delivery.alive if _is_news(grant.project_id, trace_id)]
        return delivery, inbox.prepare(grant.project, delivery)

    size = len(body) * (25 if encoding else 1)
    slow = queries or grant.project.mask_patterns or size > SLOW_BYTES
    if slow or size > INLINE_BYTES:
        async with quota.turn(grant):
            threads = _slow_translators if slow else _translator
            delivery, posting = await asyncio.get_running_loop().run_in_executor(threads, translate)
    else:
        delivery, posting = translate()
    if posting:
        await intake.store(posting)
        await quota.charge(grant, delivery)
    for kind, reasons in (("rejected", delivery.rejected), ("changed", delivery.warnings)):
        if reasons:
            await refusals.note(grant.project, kind, reasons[0], len(reasons))
    return delivery


def _is_news(project_id: int, trace_id: str) -> bool:
    """Heartbeats come twice a second for the sake of stop orders, far more often than they need storing."""
    return _heard.get((project_id, trace_id)) is None and _heard.put((project_id, trace_id), True)
