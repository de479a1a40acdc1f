"""Completes the term that someone is typing into the filter box."""

from collections.abc import Iterable

from drf_spectacular.utils import extend_schema
from msgspec import Struct
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from tenants.api import Page, ProjectView, checked
from traces import filters, tally
from traces.api.queries import text_field
from traces.heads import fetch_traces
from traces.models import STATUSES, Score, Series, Trace

MAX_SUGGESTIONS = 20
# Tags, metadata, users and threads are too many to keep lists of, so they come from the newest runs.
RECENT_RUNS = 300

KEYS = {
    "status:": "running, ok, error, interrupted…",
    "agent:": "the agent's name",
    "model:": "called this model",
    "user:": "the end user",
    "thread:": "the conversation",
    "tool:": "called this tool",
    "node:": "visited this node",
    "ending:": "ended at this node",
    "tag:": "has this tag",
    "version:": "the graph's version",
    "meta.": "metadata, as in meta.plan:pro",
    "score.": "feedback, as in score.helpful<0.5",
    "cost>": "dollars",
    "tokens>": "input and output, as in 10k",
    "duration>": "as in 500ms or 30s",
    "steps>": "nodes visited",
    "tool_errors>": "failed tool calls",
}
_NAMED = {
    "agent": (tally.RUN, "agent"),
    "version": (tally.RUN, "version"),
    "model": (tally.CALL, "key"),
    "tool": (tally.TOOL, "key"),
    "node": (tally.NODE, "key"),
    "ending": (tally.ENDING, "key"),
}


class Suggestion(Struct):
    text: str  # replaces the whole term
    hint: str = ""


class PrefixQuery(serializers.Serializer):
    prefix = text_field(help_text="The term so far, such as `mod` or `model:gpt`.")


class Suggestions(ProjectView):
    @extend_schema(parameters=[PrefixQuery], responses=Page[Suggestion])
    def get(self, request: Request) -> Response:
        typed = checked(PrefixQuery, request.query_params).get("prefix", "")
        minus = "-" if typed.startswith("-") else ""
        key, colon, start = typed.removeprefix("-").partition(":")
        if colon:
            start = start.strip('"')
            values = sorted(
                {value for value in self.values(key, start) if value and start.casefold() in value.casefold()}
            )
            found = [Suggestion(f"{minus}{key}:{filters.quoted(value)}") for value in values]
        else:
            found = [Suggestion(minus + text, hint) for text, hint in self.keys(key).items() if text.startswith(key)]
        return Response(Page(found[:MAX_SUGGESTIONS]))

    def keys(self, start: str) -> dict[str, str]:
        if start.startswith("meta."):
            return {f"meta.{filters.quoted(key)}:": "" for run in self.recent() for key in run.head.metadata}
        if start.startswith("score."):
            scores = Score.objects.filter(project=self.project).order_by("-created_at")[:RECENT_RUNS]
            return {f"score.{filters.quoted(score.name)}:": "" for score in scores}
        return KEYS

    def values(self, key: str, start: str) -> Iterable[str | None]:
        if key == "status":
            return STATUSES
        if key in _NAMED:
            dimension, column = _NAMED[key]
            names = Series.objects.filter(project=self.project, dimension=dimension, **{f"{column}__icontains": start})
            return names.values_list(column, flat=True).distinct()[:MAX_SUGGESTIONS]
        if key == "tag":
            return (tag for run in self.recent() for tag in run.head.tags)
        if key.startswith("meta."):
            return (run.head.metadata.get(key.removeprefix("meta.").strip('"')) for run in self.recent())
        return (getattr(run, filters.COLUMNS[key]) for run in self.recent()) if key in filters.COLUMNS else ()

    def recent(self) -> list[Trace]:
        return fetch_traces(Trace.objects.filter(project=self.project).order_by("-started_at")[:RECENT_RUNS])
