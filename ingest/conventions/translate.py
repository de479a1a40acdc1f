"""Applies every convention that an OpenTelemetry span follows. Some follow two."""

from functools import lru_cache
from types import ModuleType

from ingest.conventions import (
    failures,
    genai,
    langfuse,
    langgraph,
    langsmith,
    openinference,
    openllmetry,
    pydantic_ai,
    vercel,
)
from ingest.conventions.previews import add_previews
from ingest.conventions.replies import read_echo
from ingest.conventions.span import OtelSpan
from ingest.conventions.values import as_label
from traces import jsontext
from traces.records import Content, Report

# The first to say something is believed, so the general one comes last.
CONVENTIONS = (openinference, langfuse, langsmith, openllmetry, vercel, pydantic_ai, genai)
_MARKERS = frozenset().union(*(convention.MARKERS for convention in CONVENTIONS))


@lru_cache(maxsize=256)
def _followed(markers: frozenset[str]) -> list[ModuleType]:
    return [convention for convention in CONVENTIONS if not markers.isdisjoint(convention.MARKERS)]


def translate(span: OtelSpan, report: Report, content: Content) -> None:
    attributes = span.attributes
    for convention in _followed(_MARKERS.intersection(attributes)):
        convention.read(span, report, content)
    report.name = report.name or as_label(span.name)
    report.kind = report.kind or "other"
    report.thread_id = report.thread_id or as_label(attributes.get("session.id"))
    if user := attributes.get("user.id") or attributes.get("enduser.id"):
        report.user_id = as_label(user) or report.user_id
    if "metadata" in attributes:
        langgraph.read_metadata(report, attributes["metadata"])
    if report.task is not None and report.kind in ("agent", "other"):
        report.kind = "other"  # clients call a node an agent when its name has the word in it
        if content.output:
            read_echo(content.output, report)
    if report.outcome is None and (span.failed or span.events):
        _read_failure(span, report, content)
    report.outcome = report.outcome or "ok"
    add_previews(report, content)
    if span.events:
        attributes["otel.events"] = span.events
    if span.dropped_attributes:
        attributes["otel.dropped_attributes_count"] = span.dropped_attributes
    if attributes:
        content.attributes = jsontext.encode(attributes)


def _read_failure(span: OtelSpan, report: Report, content: Content) -> None:
    """An exception event on a span that didn't fail was handled, unless it is LangGraph's way to pause."""
    event = next((event for event in reversed(span.events) if event.name == "exception"), None)
    said = event.attributes if event else {}
    kind = str(said.get("exception.type") or span.attributes.get("error.type") or "")
    if not (span.failed or failures.is_control_flow(kind)):
        return
    message = str(said.get("exception.message") or span.status_message)
    # OpenInference has no type for an error that it was only told of, and calls it Exception.
    if kind in ("", "Exception") and span.status_message:
        failures.read_error_text(report, content, span.status_message)
        if not said.get("exception.stacktrace") or report.outcome != "error":
            return
    failures.read_exception(report, content, kind, message, str(said.get("exception.stacktrace") or ""))
    span.events = [other for other in span.events if other is not event or report.outcome != "error"]
