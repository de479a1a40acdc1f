"""The same bill, whichever convention and route tell of the call."""

import json
from decimal import Decimal
from itertools import count

import pytest

from tests.protocols import routes
from tests.protocols.routes import Sent, new_id, post
from tests.support.spans import get

PRICES = [
    {"pattern": "cached", "input": "3", "output": "15", "cache_read": "0.30", "cache_write": "3.75"},
    {"pattern": "hourly", "input": "10", "output": "50", "cache_write": "12.50", "cache_write_1h": "20"},
    {"pattern": "thinker", "input": "0.30", "output": "2.50"},
    {"pattern": "tiered", "input": "1.25", "output": "10"},
    {"pattern": "tiered", "input": "2.50", "output": "15", "above_input_tokens": 200_000},
]


def present(keys, counts):
    return {keys[name]: value for name, value in counts.items() if name in keys}


def flat(fixed, model_key, prefix, **keys):
    def say(model, counts):
        usage = present({name: prefix + key for name, key in keys.items()}, counts)
        return {"attributes": {**fixed, model_key: model, **usage}}

    return say


genai = flat(
    {"gen_ai.operation.name": "chat"},
    "gen_ai.request.model",
    "gen_ai.usage.",
    input="input_tokens",
    output="output_tokens",
    read="cache_read.input_tokens",
    write="cache_creation.input_tokens",
    reasoning="reasoning.output_tokens",
    total="total_tokens",
)
old_genai = flat(
    {},
    "gen_ai.response.model",
    "gen_ai.usage.",
    input="prompt_tokens",
    output="completion_tokens",
    read="cache_read_input_tokens",
    write="cache_creation_input_tokens",
    reasoning="reasoning_tokens",
    total="total_tokens",
)
openinference = flat(
    {"openinference.span.kind": "LLM"},
    "llm.model_name",
    "llm.token_count.",
    input="prompt",
    output="completion",
    read="prompt_details.cache_read",
    write="prompt_details.cache_write",
    reasoning="completion_details.reasoning",
    total="total",
)
vercel = flat(
    {"ai.operationId": "ai.generateText.doGenerate"},
    "ai.model.id",
    "ai.usage.",
    input="inputTokens",
    output="outputTokens",
    read="cachedInputTokens",
    write="inputTokenDetails.cacheWriteTokens",
    reasoning="reasoningTokens",
    total="totalTokens",
)


def langchain_usage(counts):
    inputs = {"read": "cache_read", "write": "cache_creation", "hour": "ephemeral_1h_input_tokens", "tier": "priority"}
    return present({"input": "input_tokens", "output": "output_tokens", "total": "total_tokens"}, counts) | {
        "input_token_details": present(inputs, counts),
        "output_token_details": present({"reasoning": "reasoning"}, counts),
    }


def langsmith(model, counts):
    metadata = {"ls_model_name": model, "usage_metadata": langchain_usage(counts)}
    return {"run": {"run_type": "llm", "extra": {"metadata": metadata}}}


def openinference_reply(model, counts):
    reply = {"generations": [[{"message": {"kwargs": {"usage_metadata": langchain_usage(counts)}}}]]}
    return {"attributes": openinference(model, counts)["attributes"] | {"output.value": json.dumps(reply)}}


def langfuse(model, counts):
    """Takes the details out of input and output, as its SDK does."""
    keys = {"read": "input_cache_read", "write": "input_cache_creation", "hour": "input_cache_creation_1h"}
    keys |= {"input": "input", "output": "output", "total": "total", "reasoning": "output_reasoning"}
    usage = present(keys | {"tier": "input_priority"}, counts)
    if usage:
        usage["input"] = max(usage["input"] - counts.get("read", 0) - counts.get("write", 0), 0)
        usage["output"] = max(usage["output"] - counts.get("reasoning", 0), 0)
    said = {"type": "generation", "model.name": model, "usage_details": json.dumps(usage)}
    return {"attributes": {f"langfuse.observation.{key}": value for key, value in said.items()}}


def event(model, counts):
    keys = {"input": "input", "output": "output", "read": "cache_read", "write": "cache_write", "total": "total"}
    keys |= {"hour": "cache_write_1h", "reasoning": "reasoning"}
    usage = present({name: f"{key}_tokens" for name, key in keys.items()}, counts)
    return {"event": {"kind": "model", "model": model, "usage": usage}}


CONVENTIONS = {
    "genai": genai,
    "old_genai": old_genai,
    "openinference": openinference,
    "openinference_reply": openinference_reply,
    "vercel": vercel,
    "langfuse": langfuse,
}
WAYS = {f"{name}-{route.__name__}": (say, route) for name, say in CONVENTIONS.items() for route in routes.OTLP}
WAYS |= {route.__name__: (langsmith, route) for route in routes.LANGSMITH} | {"events": (event, routes.wakeline_events)}
KNOW_THE_HOUR = (openinference_reply, langfuse, langsmith, event)

# The model, the counts as sent, and then input, output and cost as billed.
CASES = {
    "cache inside input": (
        "cached",
        {"input": 130213, "output": 0, "read": 128955, "write": 1253},
        130213,
        0,
        "0.04340025",
    ),
    "cache shown by the total": (
        "cached",
        {"input": 5000, "output": 100, "read": 1000, "total": 6100},
        6000,
        100,
        "0.0168",
    ),
    "cache above input": ("cached", {"input": 5, "output": 100, "read": 1000, "total": 1105}, 1005, 100, "0.001815"),
    "one-hour cache": ("hourly", {"input": 37175, "output": 0, "write": 37175, "hour": 37175}, 37175, 0, "0.7435"),
    "thinking apart": (
        "thinker",
        {"input": 1000, "output": 200, "reasoning": 800, "total": 2000},
        1000,
        1000,
        "0.0028",
    ),
    "thinking inside": (
        "thinker",
        {"input": 1000, "output": 1000, "reasoning": 800, "total": 2000},
        1000,
        1000,
        "0.0028",
    ),
    "service tier": ("thinker", {"input": 13, "output": 1, "tier": 13, "total": 14}, 13, 1, "0.0000064"),
    "long context": ("tiered", {"input": 300_000, "output": 1000}, 300_000, 1000, "0.765"),
    "at the tier": ("tiered", {"input": 200_000, "output": 1000}, 200_000, 1000, "0.26"),
    "unpriced": ("home-made", {"input": 10, "output": 1}, 10, 1, None),
    "no usage": ("cached", {}, None, None, None),
    "zeros for no usage": ("cached", {"input": 0, "output": 0, "total": 0}, None, None, None),
}
BILLS = [(case, way) for case in CASES for way in WAYS if case != "one-hour cache" or WAYS[way][0] in KNOW_THE_HOUR]
minutes = count()


def call(say, model, counts, parent=None):
    """Each at its own time, so that no two are taken for reports of one call."""
    start = routes.T0_MS + next(minutes) * 120_000
    return Sent(
        parent.trace_id if parent else new_id(), "chat", parent, None, None, start, start + 9, **say(model, counts)
    )


@pytest.fixture(scope="module")
def shop(make_project):
    project = make_project()
    for price in PRICES:
        project.api.post("prices", json=price).raise_for_status()
    return project


def traces_of(project, spans):
    project.drain()
    found = {trace["id"]: trace for trace in get(project, "traces", limit=500)["results"]}
    return {key: found[span.trace_id] for key, span in spans.items()}


@pytest.fixture(scope="module")
def billed(shop):
    spans = {(case, way): call(WAYS[way][0], *CASES[case][:2]) for case, way in BILLS}
    for way, (_, route) in WAYS.items():
        post(shop, route([span for key, span in spans.items() if key[1] == way]))
    return traces_of(shop, spans)


@pytest.mark.parametrize(("case", "way"), BILLS)
def test_a_call_is_billed_as_its_provider_would(billed, case, way):
    trace, (*_, tokens_in, tokens_out, cost) = billed[case, way], CASES[case]
    assert (trace["model_calls"], trace["input_tokens"], trace["output_tokens"]) == (1, tokens_in, tokens_out)
    assert (trace["cost_usd"] and Decimal(trace["cost_usd"])) == (cost and Decimal(cost))
    assert (trace["unpriced_calls"], trace["calls_without_usage"]) == (cost is None, tokens_in is None)


def test_a_parent_that_repeats_its_calls_counts_once_whichever_arrives_first(shop):
    parents, later = {}, []
    for way, (say, route) in WAYS.items():
        for parent_first in (True, False):
            parent = parents[way, parent_first] = call(say, "cached", {"input": 30, "output": 7})
            calls = [call(say, "cached", {"input": n * 10, "output": n + 2}, parent) for n in (1, 2)]
            first, second = ([parent], calls) if parent_first else (calls, [parent])
            post(shop, route(first))
            later.append(route(second))
    shop.drain()
    for request in later:
        post(shop, request)
    totals = {key: (trace["model_calls"], trace["input_tokens"]) for key, trace in traces_of(shop, parents).items()}
    assert totals == dict.fromkeys(parents, (2, 30))


def test_resellers_names_are_priced(shop):
    models = ["global.anthropic.claude-haiku-4-5-20251001-v1:0", "openai/gpt-4o", "gpt-35-turbo-1106"]
    spans = {(model, way): call(WAYS[way][0], model, {"input": 10, "output": 1}) for model in models for way in WAYS}
    for (_, way), span in spans.items():
        post(shop, WAYS[way][1]([span]))
    assert [key for key, trace in traces_of(shop, spans).items() if not Decimal(trace["cost_usd"] or 0)] == []


def test_counts_in_any_form_that_otlp_allows(shop):
    forms = [
        {"intValue": "1200"},
        {"intValue": 1200},
        {"doubleValue": 1200.0},
        {"doubleValue": "1200"},
        "1200",
        "1.2e3",
    ]
    spans = {}
    for index, form in enumerate(forms):
        for route in routes.OTLP:
            for say in (genai, openinference, vercel):
                span = spans[index, route, say] = call(say, "cached", {"input": form, "output": 1})
                post(shop, route([span]))
    assert {trace["input_tokens"] for trace in traces_of(shop, spans).values()} == {1200}


def test_a_reported_cost_stands_in_for_a_missing_price(shop):
    counts = {"input": 10, "output": 1}
    spans = {say: call(say, "home-made", counts) for say in (genai, openinference, langfuse, langsmith, event)}
    spans[genai].attributes["gen_ai.usage.cost"] = 0.25
    spans[openinference].attributes["llm.cost.total"] = "0.25"
    spans[langfuse].attributes["langfuse.observation.cost_details"] = '{"input": 0.2, "output": 0.05}'
    spans[langsmith].run["extra"]["metadata"]["usage_metadata"]["total_cost"] = 0.25
    spans[event].event["cost_usd"] = 0.25
    for say, span in spans.items():
        post(
            shop, {langsmith: routes.langsmith_batch, event: routes.wakeline_events}.get(say, routes.otlp_json)([span])
        )
    assert {Decimal(trace["cost_usd"]) for trace in traces_of(shop, spans).values()} == {Decimal("0.25")}
