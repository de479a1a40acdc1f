"""A project's metrics. They are read from the rollups at each scrape, so ingest pays nothing for them."""

import time
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import accumulate

from django.db.models import Exists, OuterRef
from prometheus_client import Metric
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, HistogramMetricFamily
from prometheus_client.utils import floatToGoString

from insights.findings.kinds import Kind
from insights.findings.models import Finding, FindingGroup, State
from operations.metrics.counters import Totals, remembered
from traces.clock import SECOND
from traces.models import Trace
from traces.records import PICO_PER_USD
from traces.rollups import Dimension, Histogram, Range, Sums

SECONDS = (0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 20, 40, 60, 120, 300, 900)
STEPS = (1, 2, 3, 5, 8, 12, 20, 30, 50, 100, 250, 1000)

# The names of a rollup's agent, key and detail as labels.
_RUNS, _NODES, _TOOLS, _MODELS = (("agent", name) for name in ("status", "node", "tool", "model"))


@dataclass(frozen=True)
class Definition:
    help: str
    dimension: Dimension
    labels: tuple[str, ...]
    measure: str | Histogram  # the name of a sum, or a histogram
    unit: int = 1
    bounds: tuple[float, ...] = ()

    def numbers(self, sums: Sums) -> list[int]:
        """For a histogram: the count in each bucket, and then the sum."""
        if isinstance(self.measure, str):
            return [getattr(sums, self.measure)]
        numbers = [0] * (len(self.bounds) + 2)
        for value, count in sums.bins(self.measure):
            numbers[bisect_left(self.bounds, value / self.unit)] += count
            numbers[-1] += round(value) * count
        return numbers

    def family(self, name: str, values: Totals) -> Metric:
        if isinstance(self.measure, str):
            counter = CounterMetricFamily(name, self.help, labels=self.labels)
            for labels, [value] in values.items():
                counter.add_metric(labels, value / self.unit)
            return counter
        histogram = HistogramMetricFamily(name, self.help, labels=self.labels)
        edges = [*map(floatToGoString, self.bounds), "+Inf"]
        for labels, (*counts, total) in values.items():
            histogram.add_metric(labels, list(zip(edges, accumulate(counts), strict=True)), total / self.unit)
        return histogram


def _of_calls(help: str, measure: str, unit: int = 1) -> Definition:
    return Definition(help, Dimension.CALL, _MODELS, measure, unit)


METRICS = {
    "runs": Definition("Runs that have ended.", Dimension.RUN, _RUNS, "count"),
    "run_duration_seconds": Definition("Ended runs.", Dimension.RUN, ("agent",), Histogram.DURATION, SECOND, SECONDS),
    "run_steps": Definition("Node visits of ended runs.", Dimension.RUN, ("agent",), Histogram.STEPS, 1, STEPS),
    "steps": Definition("Visits of a node.", Dimension.NODE, _NODES, "count"),
    "node_errors": Definition("Visits of a node that failed.", Dimension.NODE, _NODES, "errors"),
    "node_duration_seconds": Definition("Ended visits.", Dimension.NODE, _NODES, Histogram.DURATION, SECOND, SECONDS),
    "node_transitions": Definition("Edges taken.", Dimension.EDGE, ("agent", "source", "target"), "count"),
    "tool_calls": Definition("Calls of a tool.", Dimension.TOOL, _TOOLS, "count"),
    "tool_errors": Definition("Calls of a tool that failed.", Dimension.TOOL, _TOOLS, "errors"),
    "model_calls": _of_calls("Model calls, each counted once.", "model_calls"),
    "model_errors": _of_calls("Model calls that failed.", "errors"),
    "unpriced_calls": _of_calls("Model calls that the cost leaves out.", "unpriced_calls"),
    "input_tokens": _of_calls("Input tokens, cache reads and writes included.", "input_tokens"),
    "cache_read_tokens": _of_calls("Input tokens read from a cache.", "cache_read_tokens"),
    "cache_write_tokens": _of_calls("Input tokens written to a cache.", "cache_write_tokens"),
    "output_tokens": _of_calls("Output tokens, reasoning included.", "output_tokens"),
    "reasoning_tokens": _of_calls("Output tokens spent on reasoning.", "reasoning_tokens"),
    "cost_usd": _of_calls("Cost of the priced model calls.", "cost", PICO_PER_USD),
}


def _totals(project_id: int) -> dict[str, Totals]:
    totals = {}
    for dimension in {metric.dimension for metric in METRICS.values()}:
        metrics = {name: metric for name, metric in METRICS.items() if metric.dimension == dimension}
        histograms = any(metric.bounds for metric in metrics.values())
        rollups = Range(project_id).read(dimension, by=["agent", "key", "detail"], histograms=histograms)
        if dimension == Dimension.RUN:
            # Prometheus can't see a series rise to its first value, so an agent's first error must follow a zero.
            rollups = {(agent, "error", ""): Sums() for agent, _, _ in rollups} | rollups
            rollups = {names: sums for names, sums in rollups.items() if names[1] != "running"}
        for name, metric in metrics.items():
            groups: dict[tuple[str, ...], Sums] = {}
            for names, sums in rollups.items():
                labels = names[: len(metric.labels)]
                groups[labels] = groups[labels] + sums if labels in groups else sums
            totals[name] = {labels: metric.numbers(sums) for labels, sums in groups.items()}
    return totals


def project_metrics(project_id: int) -> Iterator[Metric]:
    with remembered(project_id) as memory:
        values = memory.advance(_totals(project_id), time.time())
    for name, metric in METRICS.items():
        yield metric.family(f"wakeline_{name}", values[name])
    running = Trace.objects.filter(project_id=project_id, status="running", hidden=False).count()
    yield GaugeMetricFamily("wakeline_runs_running", "Runs under way.", running)
    groups = FindingGroup.objects.filter(
        Exists(Finding.objects.filter(group=OuterRef("pk"))), project_id=project_id, state=State.OPEN
    )
    kinds = Counter(groups.values_list("kind", flat=True))
    findings = GaugeMetricFamily("wakeline_findings_open", "Open groups of findings.", labels=["kind"])
    for kind in Kind.values:
        findings.add_metric([kind], kinds[kind])
    yield findings
