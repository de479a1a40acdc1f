"""Forecasts from what a project holds: an agent's runs, and prices."""

import time
from collections import defaultdict
from datetime import datetime, timedelta
from functools import lru_cache, partial
from typing import Any

from django.db.models import QuerySet
from django.utils import timezone
from msgspec.structs import replace

from insights.forecast.answer import Forecast
from insights.forecast.described import DescribedAgent
from insights.forecast.history import Call, History, Step
from insights.forecast.learnt import LearntAgent
from insights.forecast.predict import predict
from insights.forecast.question import MAX_NODES, Description, Question
from insights.forecast.tariffs import Tariff, Tier
from insights.forecast.text import ForecastError
from insights.graphs.single import executions_around
from traces import rollups, shape
from traces.clock import SECOND
from traces.models import OPEN_STATUSES, Trace
from traces.prices import MILLION, PriceBook
from traces.records import PICO_PER_USD
from traces.runs import Run, load_runs
from traces.text import label

# The newest runs are learnt from. These many pin a mean to about 2%, and load in about a second.
MAX_RUNS_LEARNT = 5_000
MAX_SPANS_LEARNT = 200_000
RUNS_PER_READ = 200
MONTH = timedelta(days=30)


def forecast_for(project_id: int, question: Question) -> Forecast:
    find_tariff = partial(_find_tariff, PriceBook.of(project_id))
    if isinstance(question.graph, Description):
        return predict(question, DescribedAgent(question.graph), find_tariff)
    agent = label(question.agent or "")
    history = _load_history(project_id, agent, question.since, question.until)
    volume = question.runs_per_month or _recent_runs_per_month(project_id, agent)
    return predict(replace(question, runs_per_month=volume), LearntAgent(history), find_tariff)


def _find_tariff(book: PriceBook, model: str) -> Tariff | None:
    tiers = book.tiers(model, None, int(time.time() * SECOND))
    if not tiers:
        return None
    unit = PICO_PER_USD * MILLION
    return Tariff(
        [
            Tier(
                above + 1 if number else 0, *(rate / unit for rate in rates._replace(per_call=rates.per_call * MILLION))
            )
            for number, (above, rates) in enumerate(reversed(tiers))
        ]
    )


def _recent_runs_per_month(project_id: int, agent: str) -> int | None:
    """The last 30 days, scaled up for a younger agent. Its first day counts as a whole one."""
    now = timezone.now()
    runs = rollups.Range(project_id, now - MONTH).total(rollups.Dimension.RUN, agent=agent).count
    starts = Trace.objects.filter(project_id=project_id, agent=agent).order_by("started_at")
    age = now - (starts.values_list("started_at", flat=True).first() or now)
    return round(runs * MONTH / min(max(age, timedelta(days=1)), MONTH)) or None


def _load_history(project_id: int, agent: str, start: datetime | None, end: datetime | None) -> History:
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
    """A subgraph that ran on its own opens into its steps. A run with no graph is one step, named after its agent."""
    around = {node.report.span_id: outer for node, outer in executions_around(run, shape.visits(run.spans))}
    inside: dict[str | None, list[shape.Step]] = defaultdict(list)
    for invocation in shape.invocations(run.spans):
        inside[next(iter(around[invocation[0][0].report.span_id][1:]), None)] += invocation

    steps: list[Step] = []
    place: dict[str, int] = {}  # of each execution's first step
    waiting = [(step, _stage(step)) for step in reversed(inside[None])]
    while waiting:
        step, outermost = waiting.pop()
        place.update((span.report.span_id, len(steps)) for span in step)
        if len(step) == 1 and (inner := inside.get(step[0].report.span_id)):
            waiting += [(each, outermost) for each in reversed(inner)]
        else:
            steps.append(Step(_stage(step), outermost, [], []))
    agent = run.trace.agent
    steps = steps or [Step(agent, agent, [agent], [])]

    def step_around(executions: list[str]) -> Step:
        return steps[next((place[span_id] for span_id in executions if span_id in place), 0)]

    for span_id, executions in around.items():
        step_around(executions).nodes.append(run.by_id[span_id].node or "")
    for call, executions in executions_around(run, [span for span in run.spans if span.counted]):
        cost = None if call.cost is None else call.cost / PICO_PER_USD
        step_around(executions).calls.append(Call(call.node or agent, call.model, call.billed, cost))
    return steps


def _stage(step: shape.Step) -> str:
    return " + ".join(shape.names(step))
