"""The brake's queries. They are plain SQL because every active project runs them several times a second."""

from collections import defaultdict
from typing import Any

import msgspec
from msgspec import Struct

from tenants.db import tenant
from tenants.models import Project
from traces import sql
from traces.masks import stored_id
from traces.prices import dollars

_STANDING = """
    SELECT json_strip_nulls(json_build_object(
        'stops', (SELECT json_object_agg(trace_id, ordered_by) FROM alerts_stoporder WHERE project_id = %(project)s),
        'limits', (SELECT json_object_agg(agent, limits) FROM alerts_runlimit WHERE project_id = %(project)s),
        'budgets', (
            SELECT json_agg(found) FROM (
                SELECT id, name, "limit", period, agent, model, per_user, until FROM alerts_budget AS budget, LATERAL (
                    SELECT date_part('epoch', "end") AS until FROM alerts_spend
                    WHERE budget_id = budget.id AND used_up AND "end" > now() AND start <= now() ORDER BY "end" LIMIT 1
                ) AS spend
                WHERE enforce AND organisation_id = %(organisation)s AND coalesce(project_id = %(project)s, true)
            ) AS found
        )
    ))::text
"""


class UsedUp(Struct):
    """An enforced budget that has run out, for at least one user if it is per user."""

    id: int
    name: str
    limit: int
    period: str
    agent: str
    model: str
    per_user: bool
    until: float


class Standing(Struct):
    stops: dict[str, str] = {}  # trace id to who ordered it
    limits: dict[str, dict[str, Any]] = {}
    budgets: list[UsedUp] = []


def standing(project_id: int, organisation_id: int) -> Standing:
    with tenant(project_id):
        [(found,)] = sql.run(_STANDING, {"project": project_id, "organisation": organisation_id})
    return msgspec.json.decode(found, type=Standing)


def running_costs(project_id: int) -> dict[str, str]:
    with tenant(project_id):
        rows = sql.run(
            "SELECT trace_id, cost FROM traces_trace WHERE project_id = %s AND status = 'running' AND cost > 0",
            [project_id],
        )
    return {trace_id.hex: dollars(cost) for trace_id, cost in rows}


def used_up_users(project: Project, budget_ids: tuple[int, ...], users: frozenset[str]) -> dict[int, list[str]]:
    """Which of the users have used up each budget, named as the client names them."""
    asked = {stored_id(project, user): user for user in users}
    with tenant(project.pk):
        rows = sql.run(
            "SELECT budget_id, user_id, used_up FROM alerts_spend WHERE budget_id = ANY(%s::bigint[])"
            ' AND user_id = ANY(%s::text[]) AND "end" > now() AND start <= now()',
            [sql.array(budget_ids), list(asked)],
        )
    found = defaultdict(list)
    for budget_id, user_id, used_up in rows:
        if used_up:  # as a condition, it would tempt the planner to walk the index of all such users
            found[budget_id].append(asked[user_id])
    return found
