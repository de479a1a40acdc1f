"""Keeps one project's flood from filling the inbox or keeping the workers from others."""

import asyncio
import logging
from contextlib import AbstractAsyncContextManager, nullcontext
from typing import NamedTuple
from weakref import WeakValueDictionary

from redis import RedisError

from ingest import inbox
from ingest.intake import with_database
from ingest.protocols.errors import Refused
from ingest.waking import client
from tenants.access import KeyGrant
from tenants.db import tenant
from tenants.recent import Recent
from traces import sql
from traces.models import MAX_SPANS
from traces.records import Delivery

logger = logging.getLogger(__name__)

# A project may run this far ahead of its rate. A request is never split, so the one that crosses the line is taken
# whole and paid off afterwards: a batch larger than the limit would otherwise never get in.
BURST_MS = 60_000

# The key's time to live is the debt, so Redis's one clock pays it off for all web processes.
_CHARGE = "redis.call('SET', KEYS[1], 1, 'PX', math.max(redis.call('PTTL', KEYS[1]), 0) + ARGV[1])"


class Standing(NamedTuple):
    backlog_bytes: int = 0
    full_traces: frozenset[str] = frozenset()


_standings: Recent[Standing] = Recent()
_last_known: dict[int, Standing] = {}
_turns: WeakValueDictionary[int, asyncio.Lock] = WeakValueDictionary()


async def admit(grant: KeyGrant) -> frozenset[str]:
    """Before the body is decoded. Raises 429, or gives the ids of the traces that can take no more spans."""
    limit = grant.project.max_spans_per_minute
    if limit and await _ask_redis("PTTL", _debt_key(grant)) >= BURST_MS:
        raise Refused(429, f"This project has reached its limit of {limit:,} spans a minute. Try again soon.")
    standing = _standings.get(grant.project_id)
    if standing is None:
        # So that only one request asks, the others go by the last answer meanwhile.
        _standings.put(grant.project_id, _last_known.get(grant.project_id, Standing()))
        standing = _last_known[grant.project_id] = await with_database(_standing, grant.project_id)
        _standings.put(grant.project_id, standing)
    if standing.backlog_bytes >= grant.project.max_backlog_mb * 1_000_000:
        raise Refused(
            429, f"This project's inbox holds its limit of {grant.project.max_backlog_mb} MB. Try again soon."
        )
    return standing.full_traces


def _standing(project_id: int) -> Standing:
    with tenant(project_id):
        full = f"SELECT trace_id FROM traces_trace WHERE project_id = %s AND span_count >= {MAX_SPANS}"
        full_traces = frozenset(trace_id.hex for (trace_id,) in sql.run(full, [project_id]))
        return Standing(inbox.backlog_bytes(project_id), full_traces)


def turn(grant: KeyGrant) -> AbstractAsyncContextManager[None]:
    """Custom patterns can be slow, so a project that has any keeps to one translating thread at a time."""
    return _turns.setdefault(grant.project_id, asyncio.Lock()) if grant.project.mask_patterns else nullcontext()


def reject_overflow(delivery: Delivery, full_traces: frozenset[str]) -> None:
    """A full trace still takes its root's end, or the run would never finish."""
    kept, ended = [], set()
    for event in delivery.events:
        trace_id, report = event.trace_id, event.report
        if trace_id not in full_traces:
            kept.append(event)
        elif report.parent_id is None and report.ended_us is not None and trace_id not in ended:
            ended.add(trace_id)
            kept.append(event)
        else:
            delivery.rejected.append(f"Trace {trace_id} has its limit of {MAX_SPANS:,} spans. Start a new trace.")
    delivery.events = kept


async def charge(grant: KeyGrant, delivery: Delivery) -> None:
    """Once a request is stored. A span's start and its end count as one."""
    limit = grant.project.max_spans_per_minute
    if limit and delivery.events:
        ends = sum(event.report.ended_us is not None for event in delivery.events)
        cost_ms = -(-max(ends, len(delivery.events) - ends) * 60_000 // limit)
        await _ask_redis("EVAL", _CHARGE, 1, _debt_key(grant), cost_ms)


def _debt_key(grant: KeyGrant) -> str:
    # With the limit in it, raising a limit holds at once.
    return f"wakeline:rate:{grant.project_id}:{grant.project.max_spans_per_minute}"


async def _ask_redis(*command: object) -> int:
    try:
        return await asyncio.to_thread(client().execute_command, *command) or 0
    except RedisError as error:
        logger.warning("Rate limits are off while Redis is down: %s", error)
        return 0
