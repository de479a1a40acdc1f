"""Query strings that several routes share."""

import re
from collections.abc import Iterable
from datetime import UTC, datetime
from typing import Any
from zoneinfo import ZoneInfo

from django.db.models import QuerySet
from rest_framework import serializers

from tenants.models import Project
from traces import filters, sql
from traces.filters import Term
from traces.models import Trace

MAX_PAGE = 500
SORTS = {
    "started_at": "started_at",
    "cost_usd": "cost",
    "tokens": "tokens",
    "duration_ms": "duration_us",
    "steps": "steps",
}
SORTS |= {name: name for name in ("input_tokens", "output_tokens", "span_count", "model_calls")}


class TimeField(serializers.DateTimeField):
    """ISO 8601. A date alone means its midnight, and a time with no offset is UTC."""

    def __init__(self, **options: Any) -> None:
        super().__init__(required=False, default_timezone=UTC, **options)

    def to_internal_value(self, value: Any) -> datetime:
        # The + of an offset that was put in a URL unescaped arrives as a space.
        moment = super().to_internal_value(
            re.sub(r"(?<=:\d\d) (?=\d\d:?\d\d$)|(?<=\d{3}) (?=\d\d:?\d\d$)", "+", str(value))
        )
        if not 1900 < moment.year < 9000:
            raise serializers.ValidationError("This time is too far from the present.")
        return moment


class ZoneField(serializers.CharField):
    """An IANA time zone."""

    def run_validation(self, data: Any = serializers.empty) -> Any:
        name = super().run_validation(data)
        try:
            return ZoneInfo(name)
        except KeyError, ValueError, OSError:
            raise serializers.ValidationError(f'"{name}" is no time zone. Use a name such as Asia/Tokyo.') from None


def text_field(**options: Any) -> serializers.CharField:
    return serializers.CharField(required=False, max_length=filters.MAX_LENGTH, trim_whitespace=False, **options)


def sort_field(names: Iterable[str], default: str) -> serializers.ChoiceField:
    return serializers.ChoiceField([sign + name for name in names for sign in ("-", "")], default=default)


class RangeQuery(serializers.Serializer):
    def get_fields(self) -> dict[str, Any]:
        # `from` can't be the name of an attribute.
        bounds = {"from": TimeField(help_text="Included."), "to": TimeField(help_text="Excluded.")}
        return bounds | super().get_fields()

    def validate(self, values: dict[str, Any]) -> dict[str, Any]:
        if "from" in values and "to" in values and values["from"] > values["to"]:
            raise serializers.ValidationError({"to": "This is before `from`."})
        return values


class PageQuery(serializers.Serializer):
    limit = serializers.IntegerField(min_value=1, max_value=MAX_PAGE, default=50)
    cursor = serializers.CharField(required=False, max_length=300, help_text="From the last page's `next`.")


class TraceFilterQuery(RangeQuery):
    status = text_field(help_text="One status, or several with commas.")
    agent = text_field()
    thread_id = text_field()
    user_id = text_field()
    model = text_field()
    tag = text_field()
    q = text_field(help_text="Words that the trace's content must hold.")
    filter = text_field(help_text="Such as `status:error cost>0.1 meta.plan:pro refund`.")
    ids = serializers.RegexField(
        r"^[0-9a-fA-F]{32}(,[0-9a-fA-F]{32}){0,499}\Z", required=False, help_text="With commas."
    )


class SortedTraceQuery(TraceFilterQuery):
    sort = sort_field(SORTS, "-started_at")


_KEYS = {"status": "status", "agent": "agent", "thread_id": "thread", "user_id": "user", "model": "model", "tag": "tag"}


def terms_of(query: dict[str, Any]) -> list[Term]:
    terms = [Term(key, query[name]) for name, key in _KEYS.items() if name in query]
    terms += filters.parse(query.get("filter", ""))
    if query.get("q", "").strip():
        terms.append(Term(None, query["q"]))
    return terms


def matching_traces(project: Project, query: dict[str, Any]) -> QuerySet[Trace]:
    """The runs that a checked `TraceFilterQuery` asks for."""
    try:
        traces = filters.narrow(project, terms_of(query))
    except filters.FilterError as error:
        raise serializers.ValidationError({"filter": str(error)}) from None
    if "from" in query:
        traces = traces.filter(started_at__gte=query["from"])
    if "to" in query:
        traces = traces.filter(started_at__lt=query["to"])
    if "ids" in query:
        traces = traces.filter(trace_id__any=sql.array(query["ids"].split(",")))
    return traces
