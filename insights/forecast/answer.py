"""What a forecast replies."""

from decimal import Decimal

from msgspec import Struct

from insights.bars import Bars
from insights.forecast.routes import Routes


class Spread(Struct):
    mean: float
    p50: int
    p95: int
    p99: int
    max: int
    histogram: Bars


class CostSpread(Struct):
    mean: Decimal
    p50: Decimal
    p95: Decimal
    p99: Decimal
    max: Decimal
    histogram: Bars


class MonthlyBill(Struct):
    mean: Decimal
    p5: Decimal
    p95: Decimal
    over_budget: float | None  # the chance that a month costs more than `budget_usd`
    saving_usd: Decimal | None  # against the baseline; negative when it costs more


class Baseline(Struct):
    """The agent with no what-if, on its own models or, if it has none, on the first model asked for."""

    model: str
    steps: float
    cost_usd: Decimal
    monthly_usd: Decimal | None


class Forecast(Struct):
    runs: int
    seed: int
    learnt_from: int | None  # real runs
    unpriced_calls: int  # among them, with no price or no usage: their cost is missing
    routes: Routes  # before any what-if
    changed_routes: Routes
    looping: list[str]  # the nodes that a run can return to
    node_models: dict[str, str | None]  # the nodes that call a model, and the one each uses most
    endings: dict[str, float]
    visits: dict[str, float]
    steps: Spread
    input_tokens: Spread
    output_tokens: Spread
    cost_usd: dict[str, CostSpread]
    runs_per_month: int | None
    monthly: dict[str, MonthlyBill]
    baseline: Baseline | None
