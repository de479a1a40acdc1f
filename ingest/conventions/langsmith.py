"""The attributes of LangSmith's clients when they send runs as OpenTelemetry spans, and what any run says."""

from typing import Any

from ingest.conventions import failures, langgraph
from ingest.conventions.replies import read_reply
from ingest.conventions.span import OtelSpan
from ingest.conventions.usage import read_usage
from ingest.conventions.values import as_json, as_label, as_object, take, under
from traces import jsontext
from traces.records import Content, Kind, Report

MARKERS = frozenset({"langsmith.span.kind"})

_KINDS: dict[str, Kind] = {"llm": "model", "tool": "tool", "retriever": "retriever", "embedding": "embedding"}


def kind_of(run_type: str) -> Kind:
    return _KINDS.get(run_type.lower(), "other")


def read_ending(report: Report, content: Content, error: Any, status: Any) -> None:
    """A client marks a deliberate stop with a status, whatever its error says."""
    if error:
        failures.read_error_text(report, content, str(error))
    if status in ("cancelled", "interrupted"):
        report.outcome = status


def read(span: OtelSpan, report: Report, content: Content) -> None:
    attributes = span.attributes
    # Its `gen_ai.operation.name` would make a model call of every prompt template and retriever.
    report.kind = report.kind or kind_of(str(attributes["langsmith.span.kind"]))
    content.input = content.input or as_json(take(attributes, "gen_ai.prompt"))
    content.output = content.output or as_json(take(attributes, "gen_ai.completion"))
    metadata = under(attributes, "langsmith.metadata.")
    if "langgraph_triggers" in metadata:
        metadata["langgraph_triggers"] = jsontext.parsed(metadata["langgraph_triggers"])
    if report.kind in ("model", "embedding"):
        report.model = report.model or as_label(metadata.get("ls_model_name"))
        report.provider = report.provider or as_label(metadata.get("ls_provider"))
        report.usage = report.usage or read_usage(as_object(metadata.get("usage_metadata")))
        read_reply(content.output, report)
    langgraph.read_metadata(report, metadata)
    if isinstance(tags := attributes.get("langsmith.span.tags"), str):
        langgraph.add_tags(report, tags.split(", "))
    read_ending(report, content, _take_error(span), metadata.get("ls_run_status"))


def _take_error(span: OtelSpan) -> Any:
    """It is sent as a bare Exception, whose message is the run's whole error text.

    The span's status can't be trusted: the client sets OK when a run starts, and OpenTelemetry lets nothing replace it.
    """
    for event in span.events:
        if event.name == "exception" and event.attributes.get("exception.type") == "Exception":
            span.events = [other for other in span.events if other != event]
            return event.attributes.get("exception.message")
    return None
