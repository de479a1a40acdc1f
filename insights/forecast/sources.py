"""What a forecast reads from the project: an agent's runs, and prices."""

import time
from datetime import datetime
from functools import lru_cache
from typing import Any

from django.db.models import QuerySet

from insights.forecast.history import Call, History, Step
from insights.forecast.question import MAX_NODES
from insights.forecast.tariffs import Tariff, Tier
from insights.forecast.text import ForecastError
from insights.graphs.single import executions_around
from traces import shape
from traces.clock import SECOND
from traces.models import OPEN_STATUSES, Trace
from traces.prices import MILLION, PriceBook
from traces.records import PICO_PER_USD
from traces.runs import Run, load_runs

# The newest runs are learnt from. These many pin a mean to about 2%, and load in about a second.
MAX_RUNS_LEARNT = 5_000
MAX_SPANS_LEARNT = 200_000
RUNS_PER_READ = 200


def find_tariff(book: PriceBook, model: str) -> Tariff | None:
    tiers = book.tiers(model, None, int(time.time() * SECOND))
    if not tiers:
        return None
    unit = PICO_PER_USD * MILLION
    return Tariff(
        [
            Tier(above + 1 if number else 0, *(rate / unit for rate in rates[:6]), rates.per_call / PICO_PER_USD)
            for number, (above, rates) in enumerate(reversed(tiers))
        ]
    )


def load_history(project_id: int, agent: str, start: datetime | None, end: datetime | None) -> History:
    traces = Trace.objects.filter(project_id=project_id, agent=agent, hidden=False).exclude(status__in=OPEN_STATUSES)
    if start:
        traces = traces.filter(started_at__gte=start)
    if end:
        traces = traces.filter(started_at__lt=end)
    chosen = _newest(traces)
    if not chosen:
        raise ForecastError(f'The agent "{agent}" has no finished runs{" in this range" if start or end else ""}.')
    return _learn(project_id, chosen)


def _newest(traces: QuerySet[Trace]) -> tuple[tuple[int, int], ...]:
    chosen, spans = [], 0
    rows: Any = traces.order_by("-started_at", "-id").values_list("id", "version", "span_count")
    for number, version, span_count in rows[:MAX_RUNS_LEARNT]:
        chosen.append((number, version))
        spans += span_count
        if spans > MAX_SPANS_LEARNT:
            break
    return tuple(chosen)


@lru_cache(maxsize=2)  # each what-if asks about the same runs again; a change to one changes its version
def _learn(project_id: int, chosen: tuple[tuple[int, int], ...]) -> History:
    traces = Trace.objects.filter(project_id=project_id).only("id", "agent").order_by("started_at", "trace_id")
    numbers = [number for number, _ in chosen]
    history = History(
        _steps(run)
        for first in range(0, len(numbers), RUNS_PER_READ)
        for run in load_runs(project_id, list(traces.filter(id__in=numbers[first : first + RUNS_PER_READ])))
    )
    if len(history.stages) > MAX_NODES:
        raise ForecastError(f"These runs pass through more than {MAX_NODES} different nodes or sets of parallel nodes.")
    return history


def _steps(run: Run) -> list[Step]:
    """Subgraphs stay inside the top graph's step. A run with no graph is one step, named after its agent."""
    top = [step for steps in shape.invocations(run.spans) if steps[0][0].report.scope is None for step in steps]
    steps = [Step([], [span.node or "" for span in step], []) for step in top]
    step_of = {span.report.span_id: steps[number] for number, step in enumerate(top) for span in step}
    agent = run.trace.agent
    steps = steps or [Step([agent], [agent], [])]

    def step_around(executions: list[str]) -> Step:
        return next((step_of[span_id] for span_id in executions if span_id in step_of), steps[0])

    for node, executions in executions_around(run, shape.visits(run.spans)):
        step_around(executions).nodes.append(node.node or "")
    for call, executions in executions_around(run, [span for span in run.spans if span.counted]):
        cost = None if call.cost is None else call.cost / PICO_PER_USD
        step_around(executions).calls.append(Call(call.node or agent, call.model, call.billed, cost))
    return steps
