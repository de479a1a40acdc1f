"""OpenTelemetry's GenAI conventions, from the first drafts to the present ones."""

from typing import Any

from msgspec import Raw

from ingest.conventions.span import OtelSpan
from ingest.conventions.usage import fuller, make_usage
from ingest.conventions.values import (
    after_start,
    as_count,
    as_json,
    as_label,
    as_object,
    as_picodollars,
    take,
    take_list,
)
from traces import jsontext
from traces.messages.parts import first
from traces.records import Content, Kind, Report, Usage

_INPUT = ("gen_ai.usage.input_tokens", "gen_ai.usage.prompt_tokens")
_OUTPUT = ("gen_ai.usage.output_tokens", "gen_ai.usage.completion_tokens")
_MODEL = ("gen_ai.response.model", "gen_ai.request.model")
_PROVIDER = ("gen_ai.provider.name", "gen_ai.system")
_NAMES = ("gen_ai.operation.name", "gen_ai.tool.name", "gen_ai.agent.name", "gen_ai.conversation.id")
MARKERS = frozenset({*_INPUT, *_OUTPUT, *_MODEL, *_PROVIDER, *_NAMES, "gen_ai.input.messages", "llm.request.type"})


def _usage_keys(*names: str) -> tuple[str, ...]:
    return tuple(f"gen_ai.usage.{name}" for name in names)


_CACHE_READ = _usage_keys(
    "cache_read.input_tokens",
    "cache_read_input_tokens",
    "cache_read_tokens",
    "cached_tokens",
    "cached_input_tokens",
    "input_tokens.cached",
    "details.cache_read_tokens",
    "details.cache_read_input_tokens",
)
_CACHE_WRITE = _usage_keys(
    "cache_creation.input_tokens",
    "cache_write.input_tokens",
    "cache_creation_input_tokens",
    "cache_write_input_tokens",
    "cache_write_tokens",
    "input_tokens.cache_write",
    "details.cache_write_tokens",
    "details.cache_creation_input_tokens",
)
_REASONING = _usage_keys(
    "reasoning.output_tokens",
    "reasoning_tokens",
    "output_tokens.reasoning",
    "details.reasoning_tokens",
    "details.thoughts_tokens",
)
_KINDS: dict[str, Kind] = {
    "chat": "model",
    "text_completion": "model",
    "completion": "model",
    "generate_content": "model",
    "embeddings": "embedding",
    "embedding": "embedding",
    "execute_tool": "tool",
    "invoke_agent": "agent",
    "invoke_workflow": "agent",
    "retrieval": "retriever",
    "vector_db_retrieve": "retriever",
    "rerank": "retriever",
    "create_agent": "other",
    "execute_task": "other",
    "agent_step": "other",
}
_MESSAGE_EVENTS = {f"gen_ai.{role}.message": role for role in ("system", "user", "assistant", "tool")}
_ATTRIBUTE_EVENTS = {"gen_ai.client.inference.operation.details", "gen_ai.content.prompt", "gen_ai.content.completion"}


def read(span: OtelSpan, report: Report, content: Content) -> None:
    attributes = span.attributes
    if span.events:
        _read_events(span, content)
    operation = as_label(first(attributes, "gen_ai.operation.name", "llm.request.type")) or ""
    usage = _read_usage(attributes)
    report.usage = fuller(report.usage, usage)
    report.kind = report.kind or _KINDS.get(operation) or _guess_kind(attributes, usage)
    if operation == "create_agent":
        report.setup = True
    report.thread_id = report.thread_id or as_label(attributes.get("gen_ai.conversation.id"))
    if report.kind in ("model", "embedding"):
        _read_call(attributes, report, content)
    elif report.kind == "tool":
        report.name = report.name or as_label(attributes.get("gen_ai.tool.name"))
        content.input = content.input or as_json(take(attributes, "gen_ai.tool.call.arguments"))
        content.output = content.output or as_json(take(attributes, "gen_ai.tool.call.result"))
    elif report.kind == "agent":
        report.name = report.name or as_label(first(attributes, "gen_ai.agent.name", "gen_ai.workflow.name"))
    elif report.kind == "retriever":
        content.input = content.input or as_json(take(attributes, "gen_ai.retrieval.query.text"))
        content.output = content.output or as_json(take(attributes, "gen_ai.retrieval.documents"))
    content.input = content.input or _take_request(attributes)
    content.output = content.output or as_json(take(attributes, "gen_ai.output.messages"))


def _guess_kind(attributes: dict[str, Any], usage: Usage | None) -> Kind | None:
    """Early versions named no operation."""
    if "gen_ai.tool.name" in attributes:
        return "tool"
    if usage or first(attributes, *_MODEL):
        return "model"
    return "agent" if "gen_ai.agent.name" in attributes else None


def _read_usage(attributes: dict[str, Any]) -> Usage | None:
    tokens_in, tokens_out = first(attributes, *_INPUT), first(attributes, *_OUTPUT)
    if tokens_in is None and tokens_out is None:
        return None
    hour = as_count(attributes.get("anthropic.usage.cache_creation.ephemeral_1h_input_tokens"))
    return make_usage(
        tokens_in,
        tokens_out,
        cache_read=first(attributes, *_CACHE_READ),
        cache_write=first(attributes, *_CACHE_WRITE),
        cache_write_1h=hour,
        reasoning=first(attributes, *_REASONING, "llm.usage.reasoning_tokens"),
        total=first(attributes, "gen_ai.usage.total_tokens", "llm.usage.total_tokens"),
    )


def _read_call(attributes: dict[str, Any], report: Report, content: Content) -> None:
    get = attributes.get
    report.model = as_label(get("gen_ai.response.model")) or report.model or as_label(get("gen_ai.request.model"))
    report.provider = report.provider or as_label(first(attributes, *_PROVIDER))
    report.response_id = report.response_id or as_label(get("gen_ai.response.id"))
    if report.reported_cost is None:
        report.reported_cost = as_picodollars(first(attributes, "gen_ai.usage.cost", "operation.cost"))
    report.first_token_us = report.first_token_us or after_start(
        report, get("gen_ai.response.time_to_first_chunk"), 10**6
    )
    if content.input is None and "gen_ai.input.messages" not in attributes:
        content.input = as_json(take_list(attributes, "gen_ai.prompt.") or take(attributes, "gen_ai.prompt"))
    if content.output is None and "gen_ai.output.messages" not in attributes:
        replies = take_list(attributes, "gen_ai.completion.")
        replies = [{"role": "assistant", **reply} if isinstance(reply, dict) else reply for reply in replies]
        content.output = as_json(replies or take(attributes, "gen_ai.completion"))


def _take_request(attributes: dict[str, Any]) -> bytes | None:
    messages = as_json(take(attributes, "gen_ai.input.messages"))
    if messages is None or "gen_ai.system_instructions" not in attributes:
        return messages
    system = jsontext.parsed(attributes.pop("gen_ai.system_instructions"))
    return jsontext.encode({"system": system, "messages": Raw(messages)})


def _read_events(span: OtelSpan, content: Content) -> None:
    others, said = [], []
    for event in span.events:
        if event.name in _ATTRIBUTE_EVENTS:
            span.attributes.update(
                {key: value for key, value in event.attributes.items() if key not in span.attributes}
            )
        elif event.name in _MESSAGE_EVENTS or event.name == "gen_ai.choice":
            said.append(
                {
                    **as_object(event.attributes.get("gen_ai.event.content")),
                    **event.attributes,
                    "event.name": event.name,
                }
            )
        else:
            others.append(event)
    span.events = others
    read_message_events(said, content)


def read_message_events(events: list[dict[str, Any]], content: Content) -> None:
    """Before 1.37, each message was an event."""
    asked, replies = [], []
    for event in events:
        name = str(event.get("event.name"))
        fields = {key: value for key, value in event.items() if not key.startswith(("event.", "gen_ai."))}
        if name == "gen_ai.choice":
            message = jsontext.parsed(fields.get("message", fields))
            replies.append({"role": "assistant", **(message if isinstance(message, dict) else {"content": message})})
        elif name in _MESSAGE_EVENTS:
            if name == "gen_ai.tool.message":
                fields["tool_call_id"] = fields.pop("id", None)
            asked.append({"role": _MESSAGE_EVENTS[name], **fields})
    content.input = content.input or as_json(asked or None)
    content.output = content.output or as_json(replies or None)
