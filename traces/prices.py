"""What a model call costs: the project's own price, else the public list price on the call's date."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from decimal import Decimal
from fnmatch import fnmatchcase
from functools import lru_cache
from typing import Any, NamedTuple

lazy from genai_prices.data_snapshot import get_snapshot
lazy from genai_prices.types import ModelInfo

from traces.clock import moment
from traces.models import Price
from traces.records import PICO_PER_USD, Usage

MILLION = 1_000_000
# Their models share names with hosted ones, but no list price applies.
_SELF_HOSTED = re.compile("ollama|vllm|llama.?cpp|lm.?studio|localai")
_BEDROCK_ID = re.compile(r"([a-z-]+\.)?(anthropic|amazon|meta|mistral|cohere|ai21|deepseek|openai|qwen)\.")
_LISTED_RATES = ("input", "output", "cache_read", "cache_write", "cache_write_1h", "output_reasoning")


class Rates(NamedTuple):
    """Picodollars per million tokens."""

    input: int
    output: int
    cache_read: int
    cache_write: int
    cache_write_1h: int
    reasoning: int
    per_call: int  # picodollars


# Rates by the number of input tokens above which they apply to the whole call, highest first.
Tiers = list[tuple[int, Rates]]


class PriceBook:
    def __init__(self, own: Iterable[Price] = ()) -> None:
        by_pattern: dict[str, Tiers] = defaultdict(list)
        for price in sorted(own, key=lambda price: -price.above_input_tokens):
            given = (price.cache_read, price.cache_write, price.cache_write_1h, price.reasoning)
            by_pattern[price.pattern.lower()].append(
                (price.above_input_tokens, _rates(price.input, price.output, *given))
            )
        # The most specific pattern wins: an exact name, then the one with the most letters.
        self._own = sorted(by_pattern.items(), key=lambda item: ("*" in item[0], -len(item[0]), item[0]))
        self._matches: dict[str, Tiers | None] = {}

    @classmethod
    def of(cls, project_id: int) -> PriceBook:
        return cls(Price.objects.filter(project_id=project_id))

    def tiers(self, model: str, provider: str | None, at_us: int) -> Tiers | None:
        if model not in self._matches:
            name = model.lower()
            matching = (tiers for pattern, tiers in self._own if fnmatchcase(name, pattern.replace("[", "[[]")))
            self._matches[model] = next(matching, None)
        if own := self._matches[model]:
            return own
        listed = _find_listed(model, provider)
        return listed.tiers(at_us) if listed else None

    def charge(self, model: str | None, provider: str | None, usage: Usage, at_us: int) -> tuple[int, int] | None:
        """The call's cost and what its cache saved, or None where no price is known."""
        tiers = self.tiers(model, provider, at_us) if model else None
        if not tiers:
            return None
        rates = next((rates for above, rates in tiers if usage.input > above), tiers[-1][1])
        cached = (
            usage.cache_read * rates.cache_read
            + max(usage.cache_write - usage.cache_write_1h, 0) * rates.cache_write
            + usage.cache_write_1h * rates.cache_write_1h
        )
        cached_tokens = usage.cache_read + max(usage.cache_write, usage.cache_write_1h)
        reasoning = min(usage.reasoning, usage.output)
        total = (
            max(usage.input - cached_tokens, 0) * rates.input
            + cached
            + (usage.output - reasoning) * rates.output
            + reasoning * rates.reasoning
        )
        return total // MILLION + rates.per_call, (cached_tokens * rates.input - cached) // MILLION


def _rates(*dollars: Decimal | None, per_call: int = 0) -> Rates:
    """A rate that isn't given is that of the plainer kind of token."""
    plain, output, read, write, write_1h, reasoning = (None if d is None else int(d * PICO_PER_USD) for d in dollars)
    plain, output = plain or 0, output or 0
    write = plain if write is None else write
    return Rates(
        plain,
        output,
        plain if read is None else read,
        write,
        write if write_1h is None else write_1h,
        output if reasoning is None else reasoning,
        per_call,
    )


class _Listed:
    """A model in genai-prices, whose own calculation is a hundred times too slow for ingest."""

    def __init__(self, model: ModelInfo) -> None:
        self.name = model.id
        self._prices_at: Callable[..., Any] = model.get_prices
        self._tiers: dict[int, Tiers | None] = {}

    def tiers(self, at_us: int) -> Tiers | None:
        prices = self._prices_at(moment(at_us))
        if id(prices) not in self._tiers:
            self._tiers[id(prices)] = _listed_tiers(vars(prices))
        return self._tiers[id(prices)]


def _listed_tiers(prices: dict[str, Any]) -> Tiers | None:
    listed = [prices.get(f"{name}_mtok") for name in _LISTED_RATES]
    if any(prices.values()) and listed[0] is None and listed[1] is None:
        return None  # billed by the minute, page or image, which spans don't tell us
    starts = {tier.start for rate in listed for tier in getattr(rate, "tiers", ())}
    per_call = int((prices.get("requests_kcount") or 0) * PICO_PER_USD / 1000)
    return [
        (start, _rates(*(_rate_above(rate, start) for rate in listed), per_call=per_call))
        for start in sorted(starts | {0}, reverse=True)
    ]


def _rate_above(rate: Any, start: int) -> Decimal | None:
    if rate is None or isinstance(rate, Decimal):
        return rate
    found: Decimal = next((tier.price for tier in reversed(rate.tiers) if tier.start <= start), rate.base)
    return found


@lru_cache(maxsize=10_000)
def _find_listed(model: str, provider: str | None) -> _Listed | None:
    for name, provider_id in _spellings(model.lower(), (provider or "").lower()):
        try:
            return _Listed(get_snapshot().find_provider_model(name, None, provider_id, None)[1])
        except LookupError:
            continue
    return None


def _spellings(model: str, provider: str) -> Iterator[tuple[str, str | None]]:
    """Names under which the list may know a model. The provider that a client names is often just the API's dialect."""
    if _SELF_HOSTED.search(provider) or _SELF_HOSTED.match(model):
        return
    if provider:
        yield model, provider
    prefix, _, bare = model.rpartition("/")
    bare = bare.replace("gpt-35", "gpt-3.5")  # Azure's names can't hold a dot
    if _BEDROCK_ID.match(bare):
        yield bare, "aws"
    if prefix:
        yield bare, prefix.split("/")[0]
    yield bare, None
    if prefix:
        yield model, "openrouter"


def listed_name(model: str, provider: str | None) -> str:
    """One name for a model's alias and its dated releases."""
    listed = _find_listed(model, None) or _find_listed(model, provider)
    return listed.name if listed else model.lower()


def dollars(picodollars: int) -> str:
    """Money as the API gives it: every digit, and no exponent."""
    whole, fraction = divmod(abs(picodollars), PICO_PER_USD)
    return f"{'-' if picodollars < 0 else ''}{whole}.{fraction:012d}".rstrip("0").rstrip(".")
