"""Keeps one project's flood from filling the inbox or keeping the workers from others."""

import asyncio
import logging

from redis import RedisError

from ingest import inbox
from ingest.intake import with_database
from ingest.protocols.errors import Refused
from ingest.waking import client
from tenants.access import KeyGrant
from tenants.db import tenant
from tenants.recent import Recent
from traces.records import Delivery

logger = logging.getLogger(__name__)

# A project may run this far ahead of its rate. A request is never split, so the one that crosses the line is taken
# whole and paid off afterwards: a batch larger than the limit would otherwise never get in.
BURST_MS = 60_000

# The key's time to live is the debt, so Redis's one clock pays it off for all web processes.
_CHARGE = "redis.call('SET', KEYS[1], 1, 'PX', math.max(redis.call('PTTL', KEYS[1]), 0) + ARGV[1])"

_backlogs: Recent[int] = Recent()


async def admit(grant: KeyGrant) -> None:
    """Before the body is decoded. Raises 429."""
    limit = grant.project.max_spans_per_minute
    if limit and await _ask_redis("PTTL", _debt_key(grant)) >= BURST_MS:
        raise Refused(429, f"This project has reached its limit of {limit:,} spans a minute. Try again soon.")
    backlog = _backlogs.get(grant.project_id)
    if backlog is None:
        _backlogs.put(grant.project_id, 0)  # so that only one request asks
        backlog = _backlogs.put(grant.project_id, await with_database(_backlog, grant.project_id))
    if backlog >= grant.project.max_backlog_mb * 1_000_000:
        raise Refused(
            429, f"This project's inbox holds its limit of {grant.project.max_backlog_mb} MB. Try again soon."
        )


def _backlog(project_id: int) -> int:
    with tenant(project_id):
        return inbox.backlog_bytes(project_id)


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
