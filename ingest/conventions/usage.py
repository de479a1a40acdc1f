"""Token counts as the provider bills them: input includes the cache, and output includes reasoning."""

from typing import Any

from ingest.conventions.values import as_count, as_object
from traces.messages.parts import first
from traces.records import Usage

_INPUT = ("input_tokens", "prompt_tokens", "inputTokens", "promptTokens", "prompt_token_count", "promptTokenCount")
_OUTPUT = ("output_tokens", "completion_tokens", "outputTokens", "completionTokens")
_OUTPUT_APART = ("candidates_token_count", "candidatesTokenCount")
_TOTAL = ("total_tokens", "totalTokens", "total_token_count", "totalTokenCount")


def make_usage(
    input: Any,
    output: Any,
    cache_read: Any = None,
    cache_write: Any = None,
    cache_write_1h: Any = None,
    reasoning: Any = None,
    total: Any = None,
) -> Usage | None:
    """Clients differ on whether cache and reasoning are counted apart. Their total shows which, or else their sizes."""
    given_input, given_output, total = as_count(input), as_count(output), as_count(total)
    if (given_input is None and input is not None) or (given_output is None and output is not None):
        return None  # half of a bill would pass for the whole
    if given_input is None and given_output is not None and total:
        given_input = max(total - given_output, 0)
    tokens_in, tokens_out = given_input or 0, given_output or 0
    read, hour, thought = as_count(cache_read) or 0, as_count(cache_write_1h) or 0, as_count(reasoning) or 0
    written = max(as_count(cache_write) or 0, hour)
    cache = read + written
    missing = (total or 0) - tokens_in - tokens_out
    if cache > tokens_in or missing in (cache, cache + thought):
        tokens_in += cache
        missing -= cache
    if thought > tokens_out or missing == thought:
        tokens_out += thought
    # No call is free of tokens: zeros are what some clients write when a stream reported nothing.
    return Usage(tokens_in, tokens_out, read, written, hour, thought) if tokens_in or tokens_out else None


def read_usage(sent: dict[str, Any]) -> Usage | None:
    """LangChain's `usage_metadata`, or the usage object of OpenAI, Anthropic, Gemini or Bedrock."""
    if not sent:
        return None
    inputs = _details(first(sent, "input_token_details", "prompt_tokens_details", "input_tokens_details"))
    outputs = _details(first(sent, "output_token_details", "completion_tokens_details", "output_tokens_details"))
    lifetimes = as_object(sent.get("cache_creation")) or inputs
    hour = as_count(lifetimes.get("ephemeral_1h_input_tokens")) or 0
    written = hour + (as_count(lifetimes.get("ephemeral_5m_input_tokens")) or 0)
    tokens_in = first(sent, *_INPUT)
    read = first(inputs, "cache_read", "cached_tokens") or first(
        sent, "cached_content_token_count", "cachedContentTokenCount", "prompt_cache_hit_tokens"
    )
    written = max(written, as_count(first(inputs, "cache_creation", "cache_write_tokens")) or 0)
    read_apart = as_count(first(sent, "cache_read_input_tokens", "cacheReadInputTokens")) or 0
    written_apart = as_count(first(sent, "cache_creation_input_tokens", "cacheWriteInputTokens")) or 0
    if read_apart or written_apart:
        read, written = read_apart, max(written, written_apart)
        if not inputs and "prompt_tokens" not in sent:  # a gateway that speaks OpenAI's shape has added them already
            tokens_in = (as_count(tokens_in) or 0) + read + written
    thought = first(outputs, "reasoning", "reasoning_tokens") or first(
        sent, "thoughts_token_count", "thoughtsTokenCount"
    )
    tokens_out = first(sent, *_OUTPUT)
    if tokens_out is None and (visible := as_count(first(sent, *_OUTPUT_APART))) is not None:
        tokens_out = visible + (as_count(thought) or 0)
    return make_usage(tokens_in, tokens_out, read, written, hour, thought, first(sent, *_TOTAL))


def _details(sent: Any) -> dict[str, Any]:
    """LangChain puts OpenAI's service tier in front of each key, as in `priority_cache_read`."""
    if not isinstance(sent, dict):
        return {}
    if "priority" in sent or "flex" in sent or "priority_cache_read" in sent or "flex_cache_read" in sent:
        return {key.removeprefix("priority_").removeprefix("flex_"): value for key, value in sent.items()}
    return sent


def fuller(usage: Usage | None, other: Usage | None) -> Usage | None:
    """Of two accounts of one call, `usage`, unless `other` adds a cache count that it left out, or details."""
    if usage is None or other is None:
        return usage or other
    same_input = usage.input in (other.input, other.input - other.cache_read - other.cache_write)
    same_output = usage.output in (other.output, other.output - other.reasoning)
    if not (same_input and same_output):
        return usage
    return Usage(
        other.input,
        other.output,
        other.cache_read or usage.cache_read,
        other.cache_write or usage.cache_write,
        other.cache_write_1h or usage.cache_write_1h,
        other.reasoning or usage.reasoning,
    )
