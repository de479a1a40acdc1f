"""What a forecast is asked: the body of `POST forecast`."""

import re
from datetime import datetime
from typing import Annotated, Any

import msgspec
from msgspec import Meta, Struct, field
from rest_framework.exceptions import ValidationError

from insights.forecast.text import ForecastError, parse
from traces.api.queries import TimeField

MAX_RUNS = 1_000_000  # sampling error is then a thousandth of one run's spread
MAX_STEPS = 10_000  # in one run; no production graph is allowed more
MAX_NODES = 200
MAX_MODELS = 24  # each keeps a cost for every run in memory
MAX_TOKENS = 100_000_000  # in one call: ten times the longest context window

Name = Annotated[str, Meta(min_length=1, max_length=500, pattern=r"^[^\x00]*$")]
Share = Annotated[float, Meta(ge=0, le=1)]
Steps = Annotated[int, Meta(ge=1, le=MAX_STEPS)]
Usd = Annotated[float, Meta(ge=0, le=1e12)]
Tokens = int | list[int]  # a count or a range; `described.py` checks it, as msgspec crashes on such a union with limits


class DescribedNode(Struct, forbid_unknown_fields=True):
    output_tokens: Tokens | None = None
    input_tokens: Tokens | None = None
    model: Name | None = None
    next: dict[str, float] | Name | None = None
    max_visits: Steps | None = None
    then: Name | None = None


class Description(Struct, forbid_unknown_fields=True):
    start: Name
    nodes: Annotated[dict[Name, DescribedNode | None], Meta(min_length=1, max_length=MAX_NODES)]
    start_tokens: Tokens = 0
    model: Name | None = None
    max_steps: Steps | None = None
    cache_hit_rate: Share = 0


class EdgeChange(Struct, forbid_unknown_fields=True):
    source: Name
    target: Name
    probability: Share


class CapChange(Struct, forbid_unknown_fields=True):
    node: Name
    max_visits: Steps | None  # None lifts the cap
    then: Name | None = None


class WhatIf(Struct, forbid_unknown_fields=True):
    edges: Annotated[list[EdgeChange], Meta(max_length=MAX_NODES)] = []
    caps: Annotated[list[CapChange], Meta(max_length=MAX_NODES)] = []
    max_steps: Steps | None = None
    cache_hit_rate: Share | None = None
    node_models: Annotated[dict[Name, Name], Meta(max_length=MAX_NODES)] = {}

    @property
    def changes_routes(self) -> bool:
        return bool(self.edges or self.caps or self.max_steps)


class TrialPrice(Struct, forbid_unknown_fields=True):
    """USD per million tokens, for this forecast only."""

    input: Usd
    output: Usd
    cache_read: Usd | None = None
    cache_write: Usd | None = None


class Question(Struct, forbid_unknown_fields=True):
    graph: Description | str | None = None  # text is a description in JSON or YAML
    agent: Name | None = None
    since: Annotated[datetime, Meta(tz=True)] | None = field(default=None, name="from")
    until: Annotated[datetime, Meta(tz=True)] | None = field(default=None, name="to")
    runs: Annotated[int, Meta(ge=1, le=MAX_RUNS)] = 10_000
    seed: Annotated[int, Meta(ge=0, le=2**63 - 1)] = 1
    models: Annotated[list[Name], Meta(max_length=MAX_MODELS)] = []
    with_own_models: bool = False  # beside `models`; with none of those it is implied
    prices: Annotated[dict[Name, TrialPrice], Meta(max_length=MAX_MODELS)] = {}
    what_if: WhatIf = field(default_factory=WhatIf)
    runs_per_month: Annotated[int, Meta(ge=1, le=10**12)] | None = None  # a learnt agent's recent rate, unless given
    budget_usd: Usd | None = None


def read_question(text: str) -> Question:
    """Reads a whole question, or a description on its own."""
    data = parse(text)
    if isinstance(data, dict) and "nodes" in data:
        data = {"graph": data}
    if isinstance(data, dict) and isinstance(data.get("graph"), str):
        inner = parse(data["graph"])
        # A saved question may be pasted where a description is expected. What is asked now wins over what it says.
        data = inner | data | {"graph": inner["graph"]} if _holds_graph(inner) else data | {"graph": inner}
    if _holds_graph(data) and isinstance(nodes := data["graph"].get("nodes"), dict):
        for name, node in nodes.items():  # msgspec's own messages leave out a mapping's keys
            _convert(node or {}, DescribedNode, f'Node "{name}"')
    if isinstance(data, dict):
        data |= {name: _time(name, data[name]) for name in ("from", "to") if data.get(name) is not None}
    question = _convert(data, Question, "The request")
    if isinstance(question.graph, str):
        raise ForecastError('A description is a mapping with "start" and "nodes".')
    if (question.graph is None) == (question.agent is None):
        raise ForecastError('Give either "graph", a description, or "agent", to learn from its traces.')
    return question


def _time(name: str, given: Any) -> datetime:
    """In UTC, and spelt as anywhere else in the API."""
    try:
        return TimeField().to_internal_value(given)
    except ValidationError:
        raise ForecastError(f'"{name}" must be an ISO 8601 time, such as 2026-08-01T09:00:00Z.') from None


def _holds_graph(data: Any) -> bool:
    return isinstance(data, dict) and isinstance(data.get("graph"), dict)


def _convert[T](data: Any, shape: type[T], subject: str) -> T:
    try:
        return msgspec.convert(data, shape, strict=False)
    except msgspec.ValidationError as error:
        reason = re.sub(r" - at `\$\.?", " at `", str(error))
        raise ForecastError(f"{subject}: {reason[0].lower()}{reason[1:]}.") from None
