"""The Vercel AI SDK's `ai.*` attributes. Its newer spans follow the GenAI conventions, but for the context."""

from typing import Any

from ingest.conventions import langgraph
from ingest.conventions.span import OtelSpan
from ingest.conventions.usage import make_usage
from ingest.conventions.values import after_start, as_count, as_json, as_label, as_object, take, under
from traces import jsontext
from traces.messages.parts import first
from traces.records import Content, Kind, Report, Usage

_CONTEXTS = ("ai.telemetry.metadata.", "ai.settings.context.")
MARKERS = frozenset(
    {"ai.operationId"}
    | {prefix + key for prefix in _CONTEXTS for key in (*langgraph.THREAD_KEYS, *langgraph.USER_KEYS)}
)

# By the last word of the operation, as in `ai.streamText.doStream`.
_KINDS: dict[str, Kind] = {
    "doGenerate": "model",
    "doStream": "model",
    "doEmbed": "embedding",
    "doRerank": "retriever",
    "toolCall": "tool",
    "generateText": "agent",
    "streamText": "agent",
    "generateObject": "agent",
    "streamObject": "agent",
}


def read(span: OtelSpan, report: Report, content: Content) -> None:
    attributes = span.attributes
    get = attributes.get
    if operation := as_label(get("ai.operationId")):
        report.kind = _KINDS.get(operation.rpartition(".")[2], "other")
        report.agent = as_label(get("ai.telemetry.functionId"))
        report.usage = _read_usage(attributes) or report.usage
    if report.kind == "tool":
        report.name = as_label(get("ai.toolCall.name"))
        content.input = content.input or as_json(take(attributes, "ai.toolCall.args", "ai.toolCall.input"))
        content.output = content.output or as_json(take(attributes, "ai.toolCall.result", "ai.toolCall.output"))
    elif operation:
        content.input = content.input or as_json(
            take(attributes, "ai.prompt.messages") or take(attributes, "ai.prompt")
        )
        content.output = content.output or _take_reply(attributes)
    if operation and report.kind in ("model", "embedding"):
        report.model = as_label(get("ai.response.model") or get("ai.model.id"))
        report.provider = as_label(str(get("ai.model.provider") or "").partition(".")[0])
        report.response_id = as_label(get("ai.response.id"))
        report.first_token_us = after_start(report, get("ai.response.msToFirstChunk"), 1000)
    context = under(attributes, _CONTEXTS[0]) | under(attributes, _CONTEXTS[1])
    langgraph.read_metadata(report, context)
    langgraph.add_tags(report, context.get("tags"))


def _take_reply(attributes: dict[str, Any]) -> bytes | None:
    reply = {
        "content": take(attributes, "ai.response.text") or take(attributes, "ai.response.object"),
        "reasoning": take(attributes, "ai.response.reasoning"),
        "tool_calls": jsontext.parsed(take(attributes, "ai.response.toolCalls")),
    }
    said = {key: value for key, value in reply.items() if value}
    return jsontext.encode([{"role": "assistant", "content": "", **said}]) if said else None


def _read_usage(attributes: dict[str, Any]) -> Usage | None:
    usage = under(attributes, "ai.usage.")
    tokens_in = first(usage, "inputTokens", "promptTokens", "tokens")
    read = first(usage, "inputTokenDetails.cacheReadTokens", "cachedInputTokens")
    written = usage.get("inputTokenDetails.cacheWriteTokens")
    provider_said = attributes.get("ai.response.providerMetadata")
    claude = as_object(as_object(provider_said).get("anthropic")) if provider_said else {}
    if claude and "inputTokenDetails.noCacheTokens" not in usage and tokens_in is not None:
        # Before version 6, the SDK passed on Anthropic's count, which leaves the cache out.
        read, written = read or claude.get("cacheReadInputTokens"), claude.get("cacheCreationInputTokens")
        tokens_in = sum(as_count(count) or 0 for count in (tokens_in, read, written))
    return make_usage(
        tokens_in,
        first(usage, "outputTokens", "completionTokens"),
        cache_read=read,
        cache_write=written,
        cache_write_1h=as_object(as_object(claude.get("usage")).get("cache_creation")).get("ephemeral_1h_input_tokens"),
        reasoning=first(usage, "outputTokenDetails.reasoningTokens", "reasoningTokens"),
        total=usage.get("totalTokens"),
    )
