"""Answers the `brake` object of an SDK request. It runs for every request, so nearly always from memory."""

import asyncio
import logging
import time
from collections.abc import Callable, Hashable
from typing import Any

import msgspec
from channels.db import database_sync_to_async
from django.db import Error as DatabaseError
from msgspec import Struct

from alerts.brake import orders
from alerts.budgets.matching import model_pattern
from alerts.delivery.notices import money
from tenants.access import KeyGrant

log = logging.getLogger(__name__)

# With the SDK's half-second heartbeat, an order arrives well within two seconds.
FRESH_S = 0.25
MAX_ASKED = 10_000  # open runs or users of one process

_readings: dict[Hashable, tuple[float, asyncio.Future[Any]]] = {}


class Ask(Struct, gc=False):
    runs: list[str] = []
    metered: list[str] = []
    users: list[str] = []


async def answer(grant: KeyGrant, asks: dict[str, Any]) -> dict[str, Any]:
    """Never fails the request that it rides on: with no answer, the agent runs on."""
    try:
        return await _answer(grant, msgspec.convert(asks, Ask))
    except msgspec.ValidationError:
        return {}
    except DatabaseError as error:
        log.warning("Could not read the stop orders of project %s: %s", grant.project_id, error)
        return {}


async def _answer(grant: KeyGrant, ask: Ask) -> dict[str, Any]:
    project_id = grant.project_id
    standing = await _recent(orders.standing, project_id, grant.organisation_id)
    reply: dict[str, Any] = {"limits": standing.limits}
    if standing.stops:
        stopped = standing.stops.keys() & ask.runs[:MAX_ASKED]
        reply["stop"] = {run: f"Stopped from Wakeline by {standing.stops[run]}." for run in stopped}
    if ask.metered:
        costs = await _recent(orders.running_costs, project_id)
        reply["costs"] = {run: costs[run] for run in ask.metered[:MAX_ASKED] if run in costs}
    if standing.budgets:
        asked = frozenset(ask.users[:MAX_ASKED])
        per_user = tuple(budget.id for budget in standing.budgets if budget.per_user)
        users = await _recent(orders.used_up_users, grant.project, per_user, asked) if per_user and asked else {}
        now = time.time()
        reply["blocks"] = [_block(each, users.get(each.id, []), now) for each in standing.budgets if each.until > now]
    return {name: value for name, value in reply.items() if value}


def _block(budget: orders.UsedUp, users: list[str], now: float) -> dict[str, Any]:
    allowance = f"{money(budget.limit)} a {budget.period}{' for each user' if budget.per_user else ''}"
    block: dict[str, Any] = {
        "reason": f'The budget "{budget.name}" ({allowance}) is used up.',
        "seconds_left": budget.until - now,
    }
    if budget.agent:
        block["agent"] = budget.agent
    if budget.model:
        block["model"] = model_pattern(budget.model).pattern
    if budget.per_user:
        block["users"] = users
    return block


async def _recent[T](read: Callable[..., T], *arguments: Hashable) -> T:
    """Requests that need the same reading at about the same time share one query."""
    key, now = (read, arguments), time.monotonic()
    held = _readings.get(key)
    if held is None or (held[0] < now and held[1].done()):
        # Entries are in order of age, so the stale ones are at the front.
        _readings.pop(key, None)
        while _readings and _readings[oldest := next(iter(_readings))][0] < now:
            del _readings[oldest]
        reading = database_sync_to_async(read, thread_sensitive=False)(*arguments)
        held = _readings[key] = now + FRESH_S, asyncio.ensure_future(reading)
    # Shielded, so that one client hanging up doesn't cancel the reading for the others.
    result: T = await asyncio.shield(held[1])
    return result
