"""Lists of small tables, newest first."""

from collections.abc import Callable

from django.db.models import Model, QuerySet
from msgspec import Struct
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.utils.urls import replace_query_param

from tenants.api import Page, checked


class NewestFirst(serializers.Serializer):
    limit = serializers.IntegerField(min_value=1, max_value=500, default=100)
    before = serializers.IntegerField(min_value=1, required=False, help_text="As given in `next`.")


def newest_first[Row: Model](request: Request, rows: QuerySet[Row], show: Callable[[Row], Struct]) -> Response:
    query = checked(NewestFirst, request.query_params)
    limit = query["limit"]
    if "before" in query:
        rows = rows.filter(pk__lt=query["before"])
    found = list(rows.order_by("-pk")[: limit + 1])
    page = Page([show(row) for row in found[:limit]])
    if len(found) > limit:
        page.next = replace_query_param(request.build_absolute_uri(), "before", found[limit - 1].pk)
    return Response(page)
