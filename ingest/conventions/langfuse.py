"""The attributes of Langfuse's SDKs."""

from contextlib import suppress
from decimal import Decimal
from itertools import product
from typing import Any

from ingest.conventions import failures, langgraph
from ingest.conventions.span import OtelSpan
from ingest.conventions.usage import make_usage, read_usage
from ingest.conventions.values import as_count, as_json, as_label, as_object, as_picodollars, take, under, within
from ingest.protocols.fields import time_us
from traces import jsontext
from traces.messages.parts import first
from traces.records import PICO_PER_USD, Content, Kind, Report, Usage

MARKERS = frozenset(
    {f"langfuse.observation.{name}" for name in ("type", "input", "output", "model.name", "usage_details", "level")}
    | {f"langfuse.{name}" for name in ("trace.name", "trace.tags", "trace.input", "session.id", "user.id")}
)

_KINDS: dict[str, Kind] = {
    "generation": "model",
    "embedding": "embedding",
    "tool": "tool",
    "agent": "agent",
    "retriever": "retriever",
}
_CACHE_READ = ("input_cache_read", "cache_read_input_tokens", "input_cached_tokens", "cached_tokens", "input_cached")
_CACHE_WRITE = ("input_cache_creation", "cache_creation_input_tokens", "input_cache_write_tokens")
_WRITE_5M = ("input_cache_creation_5m", "input_ephemeral_5m_input_tokens")
_WRITE_1H = ("input_cache_creation_1h", "input_ephemeral_1h_input_tokens")
_REASONING = ("output_reasoning", "output_reasoning_tokens", "reasoning_tokens", "thoughts_token_count")


def read(span: OtelSpan, report: Report, content: Content) -> None:
    attributes = span.attributes
    get = attributes.get
    model = as_label(get("langfuse.observation.model.name"))
    report.kind = report.kind or _KINDS.get(str(get("langfuse.observation.type") or (model and "generation")).lower())
    if report.kind is None and get("langfuse.observation.type") == "chain":
        report.kind = "other"
    content.input = content.input or _take(attributes, "input")
    content.output = content.output or _take(attributes, "output")
    report.agent = as_label(get("langfuse.trace.name"))
    report.thread_id = as_label(get("session.id") or get("langfuse.session.id"))
    report.user_id = as_label(get("langfuse.user.id"))
    if report.parent_id and (get("langfuse.internal.as_root") or get("langfuse.internal.is_app_root")):
        report.entry = True
    metadata = _metadata(attributes, "langfuse.trace.metadata") | _metadata(attributes, "langfuse.observation.metadata")
    langgraph.read_metadata(report, metadata)
    langgraph.add_tags(report, metadata.get("tags"))
    langgraph.add_tags(report, jsontext.parsed(get("langfuse.trace.tags")))
    if usage := get("langfuse.observation.usage_details"):
        report.usage = _read_usage(as_object(usage)) or report.usage
    if report.kind in ("model", "embedding"):
        report.model = model or report.model or as_label(metadata.get("ls_model_name"))
        report.provider = report.provider or as_label(metadata.get("ls_provider"))
        _read_cost(as_object(get("langfuse.observation.cost_details")), report)
        if isinstance(first_token := jsontext.parsed(get("langfuse.observation.completion_start_time")), str):
            with suppress(ValueError):
                report.first_token_us = within(report, time_us(first_token, "completion_start_time"))
    _read_ending(span, report, content)


def _read_ending(span: OtelSpan, report: Report, content: Content) -> None:
    """Its LangChain handler gives an exception's text without the type, and a level that tells errors from pauses."""
    message = str(span.attributes.get("langfuse.observation.status_message") or span.status_message)
    kind = failures.implied_kind(message)
    span.failed = span.failed or span.attributes.get("langfuse.observation.level") == "ERROR"
    if (span.failed or kind) and not any(event.name == "exception" for event in span.events):
        failures.read_exception(report, content, kind, message, message)


def _take(attributes: dict[str, Any], side: str) -> bytes | None:
    return as_json(take(attributes, f"langfuse.observation.{side}") or take(attributes, f"langfuse.trace.{side}"))


def _metadata(attributes: dict[str, Any], key: str) -> dict[str, Any]:
    """Values are JSON, though older SDKs leave strings bare."""
    return as_object(attributes.get(key)) | {
        name: jsontext.parsed(value) if isinstance(value, str) and value.startswith(('"', "[", "{")) else value
        for name, value in under(attributes, f"{key}.").items()
    }


def _read_cost(costs: dict[str, Any], report: Report) -> None:
    parts = [costs["total"]] if "total" in costs else costs.values()
    if amounts := [amount for part in parts if (amount := as_picodollars(part)) is not None]:
        report.reported_cost = as_picodollars(Decimal(sum(amounts)) / PICO_PER_USD)


def _read_usage(sent: dict[str, Any]) -> Usage | None:
    """Langfuse's `input` and `output` are what is left once each detail is taken out, so those are put back."""
    if "input" not in sent and "output" not in sent:
        return read_usage(sent)
    counts = {key: count for key, value in sent.items() if (count := as_count(value)) is not None}
    if any(sent.get(key) is not None and key not in counts for key in ("input", "output")):
        return None
    plain = {key.replace("_priority_", "_").replace("_flex_", "_"): count for key, count in counts.items()}
    read, thought = first(plain, *_CACHE_READ) or 0, first(plain, *_REASONING) or 0
    hour = first(plain, *_WRITE_1H) or 0
    written = max(first(plain, *_CACHE_WRITE) or 0, (first(plain, *_WRITE_5M) or 0) + hour)
    inputs, outputs = _sums(counts, "input", read + written), _sums(counts, "output", thought)
    # SDK versions differ on which details they take out, and the total shows what this one did.
    pairs = list(product(inputs, outputs))
    total = first(counts, "total", "total_tokens")
    tokens_in, tokens_out = next((pair for pair in pairs if sum(pair) == total), pairs[0])
    # A side stops at zero when more was taken out than there was. Then only the total knows its size.
    if total and total > tokens_in + tokens_out and thought and not counts.get("output"):
        tokens_out = total - tokens_in
    elif total and total > tokens_out and not counts.get("input"):
        tokens_in = total - tokens_out
    return make_usage(tokens_in, tokens_out, read, written, hour, thought, total)


def _sums(counts: dict[str, int], side: str, known: int) -> tuple[int, int, int]:
    """What one side may come to, the likeliest first: with the details we know, with all of them, or with none."""
    rest = counts.get(side, 0)
    details = sum(count for key, count in counts.items() if key.startswith(f"{side}_"))
    return rest + known + counts.get(f"{side}_audio", 0), rest + details, rest
