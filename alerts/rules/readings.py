"""What a rule that watches a level sees now: error rate, latency or silence."""

from datetime import datetime, timedelta
from functools import partial
from typing import NamedTuple

from django.db.models import Max, QuerySet

from alerts.budgets.matching import is_model
from alerts.delivery.notices import counted
from alerts.models import Rule
from traces.models import OPEN_STATUSES, Trace
from traces.rollups import Dimension, Histogram, Range, Sums


class Reading(NamedTuple):
    breached: bool
    text: str
    value: float | None


def error_rate(rule: Rule, now: datetime) -> Reading:
    sums, noun = _window(rule, now)
    if not sums.count:
        return _nothing(rule, noun)
    percent = 100 * sums.errors / sums.count
    text = f"{sums.errors:,} of {counted(sums.count, noun)}{_of(rule)} failed ({percent:.3g}%) {_lately(rule)}."
    return Reading(_breached(rule, percent, sums.count), text, percent)


def latency(rule: Rule, now: datetime) -> Reading:
    sums, noun = _window(rule, now, histograms=True)
    [p95_us] = sums.percentiles(Histogram.DURATION, 95)
    if p95_us is None:
        return _nothing(rule, noun)
    p95_ms = p95_us / 1000
    text = f"The p95 latency of {counted(sums.count, noun)}{_of(rule)} was {p95_ms:,.0f} ms {_lately(rule)}."
    return Reading(_breached(rule, p95_ms, sums.count), text, p95_ms)


def silence(rule: Rule, now: datetime) -> Reading:
    last = traces_of(rule).filter(started_at__lte=now).aggregate(last=Max("started_at"))["last"]
    minutes = (now - max(last or rule.armed_at, rule.armed_at)) // timedelta(minutes=1)
    if minutes >= rule.minutes:
        return Reading(True, f"No run{_of(rule)} has started for {counted(minutes, 'minute')}.", minutes)
    text = f"The last run{_of(rule)} started on {last:%Y-%m-%d at %H:%M} UTC." if last else "No run has started yet."
    return Reading(False, text, minutes)


def traces_of(rule: Rule) -> QuerySet[Trace]:
    traces = Trace.objects.filter(project=rule.project_id, hidden=False)
    return traces.filter(agent=rule.agent) if rule.agent else traces


def _breached(rule: Rule, value: float, count: int) -> bool:
    # A few samples can't start an alert, but traffic that thins out is no recovery either.
    return value >= (rule.threshold or 0) and (count >= rule.min_count or rule.firing_since is not None)


def _window(rule: Rule, now: datetime, histograms: bool = False) -> tuple[Sums, str]:
    # From a whole minute, which the rollups hold.
    start = (now - timedelta(minutes=rule.minutes)).replace(second=0, microsecond=0)
    assert rule.project_id  # only budgets and channels are shared
    read = partial(Range(rule.project_id, start).read, by=["key"], histograms=histograms, agent=rule.agent or None)
    if rule.model:
        groups = read(Dimension.CALL, detail=rule.node or None)
        return sum((sums for (model,), sums in groups.items() if is_model(rule.model, model)), Sums()), "call"
    if rule.node:
        groups = read(Dimension.NODE, key=rule.node)
        return sum(groups.values(), Sums()), "visit"
    groups = read(Dimension.RUN)
    return sum((sums for (status,), sums in groups.items() if status not in OPEN_STATUSES), Sums()), "run"


def _nothing(rule: Rule, noun: str) -> Reading:
    return Reading(False, f"No {noun}{_of(rule)} ended {_lately(rule)}.", None)


def _of(rule: Rule) -> str:
    parts = (("to", rule.model), ("at node", rule.node), ("of", rule.agent))
    return "".join(f" {word} {name}" for word, name in parts if name)


def _lately(rule: Rule) -> str:
    return f"in the last {counted(rule.minutes, 'minute')}"
