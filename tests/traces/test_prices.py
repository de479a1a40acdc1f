from datetime import UTC, datetime, timedelta
from decimal import Decimal

import genai_prices
import pytest
from genai_prices.data_snapshot import get_snapshot
from hypothesis import given
from hypothesis import strategies as st

from tests.support.spans import T0, Run, get, send
from traces.clock import microseconds
from traces.models import Price
from traces.prices import PriceBook, dollars
from traces.records import Usage

NOW = microseconds(T0)


def price(pattern="*", above=0, **rates):
    return Price(
        pattern=pattern, above_input_tokens=above, **{k: Decimal(v) for k, v in ({"output": 0} | rates).items()}
    )


LONG_CONTEXT = [price(input="1.25", output="10"), price(above=200_000, input="2.5", output="15")]


@pytest.mark.parametrize(
    ("prices", "usage", "cost"),
    [
        ([price(input="3", cache_read="0.3", cache_write="3.75")], Usage(130_213, 0, 128_955, 1_253), "0.04340025"),
        ([price(input="10", cache_write="12.5", cache_write_1h="20")], Usage(37_175, 0, 0, 37_175, 37_175), "0.7435"),
        ([price(input="0.3", output="2.5")], Usage(1000, 1000, reasoning=800), "0.0028"),
        (LONG_CONTEXT, Usage(300_000, 1000), "0.765"),
        (LONG_CONTEXT, Usage(200_000, 1000), "0.26"),
        ([price(input="1"), price("MY-*", input="2"), price("my-model", input="3")], Usage(10**6), "3"),
        ([price(input="1"), price("MY-*", input="2"), price("my-other", input="3")], Usage(10**6), "2"),
    ],
)
def test_own_prices(prices, usage, cost):
    assert dollars(PriceBook(prices).charge("my-model", None, usage, NOW)[0]) == cost


@pytest.mark.parametrize(
    ("model", "provider", "cost"),
    [
        ("global.anthropic.claude-haiku-4-5-20251001-v1:0", None, "0.1"),
        ("bedrock/global.anthropic.claude-haiku-4-5-20251001-v1:0", "amazon_bedrock", "0.1"),
        ("openai/gpt-4o", None, "0.25"),
        ("gpt-35-turbo-1106", "azure", "0.1"),
        ("claude-haiku-4-5", "openai", "0.1"),
        ("models/gemini-2.5-flash", "google_genai", "0.03"),
        ("deepseek-r1", "ollama", None),
        ("homemade", None, None),
    ],
)
def test_list_prices_under_other_spellings(model, provider, cost):
    charged = PriceBook().charge(model, provider, Usage(100_000), NOW)
    assert (charged and dollars(charged[0])) == cost


MODELS = [
    (provider.id, model.id)
    for provider in get_snapshot().providers
    for model in provider.models
    if provider.id in ("openai", "anthropic", "deepseek", "google") and model.is_match(model.id)
]
tokens = st.integers(0, 300_000)


@given(st.sampled_from(MODELS), tokens, tokens, tokens, tokens, tokens, st.integers(0, 3 * 365 * 24))
def test_list_prices_agree_with_the_librarys_own_sum(model, plain, read, write, write_1h, output, hours):
    at = datetime(2024, 6, 1, tzinfo=UTC) + timedelta(hours=hours)
    usage = Usage(plain + read + write + write_1h, output, read, write + write_1h, write_1h)
    counts = genai_prices.Usage(
        input_tokens=usage.input,
        output_tokens=output,
        cache_read_tokens=read,
        cache_write_tokens=usage.cache_write,
        cache_write_1h_tokens=write_1h,
    )
    theirs = genai_prices.calc_price(counts, model[1], provider_id=model[0], genai_request_timestamp=at).total_price
    ours = PriceBook().charge(model[1], model[0], usage, microseconds(at)) or [0]
    assert abs(Decimal(dollars(ours[0])) - theirs) < Decimal("1e-11")


def test_an_unpriced_model_is_listed_priced_and_repriced_by_range(project):
    early, late = Run(), Run(start=T0 + timedelta(days=1))
    for run in (early, late):
        run.call(model="homemade-7b")
    late.call(model="resold", cost_usd="0.5")
    send(project, early, late)
    assert get(project, f"traces/{early.id}")["cost_usd"] is None
    assert get(project, "prices/unpriced")["results"] == [{"model": "homemade-7b", "calls": 2, "has_price": False}]

    made = project.api.post("prices", json={"pattern": "homemade*", "input": "1", "output": "2"})
    assert made.status_code == 201
    assert project.api.post("prices", json={"pattern": "HOMEMADE*", "input": 1, "output": 1}).status_code == 400
    assert project.api.post("reprice", json={"from": late.time(0)}).status_code == 202
    project.drain()
    assert [point["cost_usd"] for point in get(project, "stats")["series"]] == [None, "0.5012"]

    project.api.put(f"prices/{made.json()['id']}", json={"pattern": "homemade*", "input": 2, "output": 4})
    project.api.post("reprice", json={})
    project.drain()
    totals = get(project, "stats")["totals"]
    assert (totals["cost_usd"], totals["unpriced_calls"]) == ("0.5048", 0)


def test_repricing_goes_on_past_one_round(project):
    runs = [Run(start=T0 + timedelta(minutes=minute)) for minute in range(5)]
    for run in runs:
        for index in range(250):
            run.call(end=2 + index / 100, model="homemade")
    send(project, *runs)
    project.api.post("prices", json={"pattern": "homemade", "input": 1, "output": 0})
    project.api.post("reprice", json={})
    project.drain()
    assert get(project, "stats")["totals"]["cost_usd"] == "1.25"
