"""Pages by the last row's key, so that rows which tie or keep arriving are never repeated or skipped."""

from collections.abc import Callable
from datetime import datetime
from typing import Any

from django.core import signing
from django.db import models
from django.db.models import F, QuerySet
from django.db.models.expressions import RawSQL
from rest_framework.exceptions import ValidationError
from rest_framework.request import Request
from rest_framework.utils.urls import replace_query_param


def next_page(request: Request, position: Any, order: str) -> str:
    return replace_query_param(request.build_absolute_uri(), "cursor", _signer(order).sign_object(position))


def position(query: dict[str, Any], order: str) -> Any:
    try:
        return _signer(order).unsign_object(query["cursor"]) if "cursor" in query else None
    except signing.BadSignature:
        raise ValidationError(
            {"cursor": "This cursor is not from this list. Start again from its first page."}
        ) from None


def _signer(order: str) -> signing.Signer:
    return signing.Signer(salt=f"page {order}")


def page[Row: models.Model](
    request: Request,
    query: dict[str, Any],
    rows: QuerySet[Row],
    order: str,
    tie: str,
    fetch: Callable[[QuerySet[Row]], list[Row]] = list,
) -> tuple[list[Row], str | None]:
    """`order` is a column, with a minus to descend, and `tie` a unique one. Nulls come last either way."""
    column, minus = order.removeprefix("-"), "-" if order.startswith("-") else ""
    table, limit = rows.model._meta.db_table, query["limit"]
    after = position(query, table + order)
    found: list[Row] = []
    if after is None or after[0] is not None:
        known = rows.filter(**{f"{column}__isnull": False}).order_by(F(column).desc() if minus else column, minus + tie)
        if after:
            beyond = f'({table}."{column}", {table}."{tie}") {"<" if minus else ">"} (%s, %s)'
            known = known.filter(RawSQL(beyond, after, output_field=models.BooleanField()))
        found = fetch(known[: limit + 1])
    if len(found) <= limit and rows.model._meta.get_field(column).null:
        unknown = rows.filter(**{f"{column}__isnull": True}).order_by(f"-{tie}")
        if after and after[0] is None:
            unknown = unknown.filter(**{f"{tie}__lt": after[1]})
        found += fetch(unknown[: limit + 1 - len(found)])
    if len(found) <= limit:
        return found, None
    last = [getattr(found[limit - 1], name) for name in (column, tie)]
    plain = [value.isoformat() if isinstance(value, datetime) else value for value in last]
    return found[:limit], next_page(request, [v if isinstance(v, int | None) else str(v) for v in plain], table + order)
