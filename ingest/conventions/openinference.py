"""OpenInference, the convention of Arize's instrumentors."""

from typing import Any

from ingest.conventions import langgraph
from ingest.conventions.replies import read_reply
from ingest.conventions.span import OtelSpan
from ingest.conventions.usage import make_usage
from ingest.conventions.values import as_json, as_label, as_object, as_picodollars, take_list, within
from traces import jsontext
from traces.messages.reading import find_messages
from traces.records import Content, Kind, Report

MARKERS = frozenset(
    {"openinference.span.kind", "input.value", "output.value", "llm.model_name", "llm.token_count.prompt"}
)

_KINDS: dict[str, Kind] = {
    "LLM": "model",
    "TOOL": "tool",
    "AGENT": "agent",
    "RETRIEVER": "retriever",
    "RERANKER": "retriever",
    "EMBEDDING": "embedding",
}
_WRAPPER_LEVELS = frozenset({"message", "message_content", "tool_call", "image", "document"})
_COPIES = ("llm.input_messages.", "llm.output_messages.", "retrieval.documents.")
_KNOWN_CONVERSATIONS = (b'{"messages"', b'{"generations"')


def read(span: OtelSpan, report: Report, content: Content) -> None:
    attributes = span.attributes
    get, pop = attributes.get, attributes.pop
    if kind := get("openinference.span.kind"):
        report.kind = _KINDS.get(str(kind).upper(), "other")
    elif "llm.model_name" in attributes or "llm.token_count.prompt" in attributes:
        report.kind = "model"
    pop("input.mime_type", None)
    pop("output.mime_type", None)
    content.input, content.output = as_json(pop("input.value", None)), as_json(pop("output.value", None))
    is_call = report.kind in ("model", "embedding")
    _read_usage(span, report)
    if is_call:
        model = get("llm.response.model_name") or get("llm.model_name") or get("embedding.model_name")
        report.model = as_label(model or as_object(get("llm.invocation_parameters")).get("model"))
        report.provider = as_label(get("llm.provider") or get("llm.system"))
        read_reply(content.output, report)
        for event in span.events:
            if event.name in ("First Token Stream Event", "new_token") and report.first_token_us is None:
                report.first_token_us = within(report, event.time_unix_nano // 1000)
    if report.kind == "model":
        content.input = _conversation(attributes, "input", content.input)
        content.output = _conversation(attributes, "output", content.output)
    elif report.kind == "retriever" and (documents := take_list(attributes, "retrieval.documents.", _WRAPPER_LEVELS)):
        content.output = content.output or jsontext.encode({"documents": documents})
    elif content.input and content.output:
        _drop(attributes, _COPIES)
    if "tag.tags" in attributes:
        langgraph.add_tags(report, jsontext.parsed(attributes["tag.tags"]))


def _conversation(attributes: dict[str, Any], side: str, value: bytes | None) -> bytes | None:
    """The messages come twice, whole and flattened. The whole is fuller, but may be lost or in a shape of its own."""
    prefix = f"llm.{side}_messages."
    if value and (value.startswith(_KNOWN_CONVERSATIONS) or find_messages(jsontext.parsed(value))):
        _drop(attributes, prefix)
        return value
    if not (messages := take_list(attributes, prefix, _WRAPPER_LEVELS)):
        return value
    if value:
        attributes[f"{side}.value"] = jsontext.parsed(value)
    return jsontext.encode(messages)


def _drop(attributes: dict[str, Any], prefixes: str | tuple[str, ...]) -> None:
    for key in [key for key in attributes if key.startswith(prefixes)]:
        del attributes[key]


def _read_usage(span: OtelSpan, report: Report) -> None:
    get = span.attributes.get
    tokens_in, tokens_out = get("llm.token_count.prompt"), get("llm.token_count.completion")
    if tokens_in is None and report.kind == "embedding":
        tokens_in = get("llm.token_count.total")
    # OpenTelemetry's limit drops the oldest attributes, and can fall between the two counts.
    half_lost = tokens_in is None and span.dropped_attributes and "llm.token_count.total" not in span.attributes
    if (tokens_in is not None or tokens_out is not None) and not half_lost:
        report.usage = make_usage(
            tokens_in,
            tokens_out,
            cache_read=get("llm.token_count.prompt_details.cache_read"),
            cache_write=get("llm.token_count.prompt_details.cache_write"),
            reasoning=get("llm.token_count.completion_details.reasoning"),
            total=get("llm.token_count.total"),
        )
    if (cost := get("llm.cost.total")) is not None:
        report.reported_cost = as_picodollars(cost)
