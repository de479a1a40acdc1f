"""Reads a model's reply: its tokens as the provider bills them, the model that answered, and what it said."""

from collections.abc import Mapping
from typing import Any

from langchain_core.outputs import LLMResult

SERVICE_TIERS = ("", "priority_", "flex_")  # langchain-openai puts the tier in front of each detail's name


def read(result: LLMResult) -> tuple[dict[str, Any], Any, dict[str, Any]]:
    """The span's fields, its output and the provider's own metadata."""
    generations = [generation for choices in result.generations for generation in choices]
    messages = [generation.message for generation in generations if hasattr(generation, "message")]
    first = messages[0] if messages else None
    said = {**(result.llm_output or {}), **(first.response_metadata if first else {})}
    fields: dict[str, Any] = {}
    if model := said.get("model_name") or said.get("model") or said.get("model_id"):
        fields["model"] = str(model)
    # Where the provider gave no id, LangChain makes one up from the run's.
    if (response_id := said.get("id") or (first and first.id)) and not str(response_id).startswith(("lc_", "run-")):
        fields["response_id"] = str(response_id)
    # With several choices each message repeats the usage of the whole call.
    if counts := getattr(first, "usage_metadata", None):
        # LangChain marks a reply from its own cache in this way. The provider billed nothing for it.
        cached = counts.get("total_cost") == 0 and not result.llm_output
        fields["usage"] = {"input_tokens": 0, "output_tokens": 0} if cached else _usage(counts)
    elif usage := _provider_usage(said.get("token_usage") or said.get("usage")):
        fields["usage"] = usage
    output = {"messages": messages} if messages else {"text": "\n".join(each.text for each in generations)}
    return fields, output, said


def _usage(counts: Mapping[str, Any]) -> dict[str, int]:
    inputs, outputs = counts.get("input_token_details") or {}, counts.get("output_token_details") or {}
    write_1h = _detail(inputs, "ephemeral_1h_input_tokens")
    usage = {
        "input_tokens": int(counts.get("input_tokens") or 0),
        "output_tokens": int(counts.get("output_tokens") or 0),
        "cache_read_tokens": _detail(inputs, "cache_read"),
        "cache_write_tokens": max(
            _detail(inputs, "cache_creation"), _detail(inputs, "ephemeral_5m_input_tokens") + write_1h
        ),
        "cache_write_1h_tokens": write_1h,
        "reasoning_tokens": _detail(outputs, "reasoning"),
    }
    # Some integrations report cached or thinking tokens beside the count that should include them. The total tells.
    cache = usage["cache_read_tokens"] + usage["cache_write_tokens"]
    unexplained = int(counts.get("total_tokens") or 0) - usage["input_tokens"] - usage["output_tokens"]
    if cache and (cache > usage["input_tokens"] or unexplained in (cache, cache + usage["reasoning_tokens"])):
        usage["input_tokens"] += cache
        unexplained -= cache
    if unexplained == usage["reasoning_tokens"] or usage["reasoning_tokens"] > usage["output_tokens"]:
        usage["output_tokens"] += usage["reasoning_tokens"]
    return usage


def _detail(details: Mapping[str, Any], name: str) -> int:
    return int(max(details.get(tier + name) or 0 for tier in SERVICE_TIERS))


def _provider_usage(counts: Any) -> dict[str, int] | None:
    """Text models and older integrations give only OpenAI's or Anthropic's own counts."""
    if not isinstance(counts, Mapping) or not {"prompt_tokens", "input_tokens"} & counts.keys():
        return None
    cache_read = counts.get("cache_read_input_tokens") or 0
    cache_write = counts.get("cache_creation_input_tokens") or 0
    return _usage(
        {
            "input_tokens": counts.get("prompt_tokens") or (counts.get("input_tokens") or 0) + cache_read + cache_write,
            "output_tokens": counts.get("completion_tokens") or counts.get("output_tokens"),
            "total_tokens": counts.get("total_tokens"),
            "input_token_details": {
                "cache_read": (counts.get("prompt_tokens_details") or {}).get("cached_tokens") or cache_read,
                "cache_creation": cache_write,
            },
            "output_token_details": {
                "reasoning": (counts.get("completion_tokens_details") or {}).get("reasoning_tokens")
            },
        }
    )
