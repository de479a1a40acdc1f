"""A node or a run far outside its own history."""

from collections.abc import Iterator

from insights.findings import words
from insights.findings.breakdown import breakdown
from insights.findings.case import Case, Observation
from insights.findings.kinds import Kind
from insights.findings.norms import Norm
from traces.clock import SECOND
from traces.records import PICO_PER_USD
from traces.spans import Span

# Below these, nobody would mind, whatever the ratio.
MIN_DELAY_US = SECOND
MIN_EXTRA_COST = PICO_PER_USD // 1000


def _is_slow(duration_us: int, norm: Norm | None) -> bool:
    # Latency has a longer tail than cost, so it takes more to be an outlier.
    return norm is not None and duration_us > max(norm.limit(8, 3), norm.median + MIN_DELAY_US)


def _took(duration_us: int, norm: Norm) -> str:
    return f"took {words.duration(duration_us)}, {words.times(duration_us, norm.median)} its median"


def latency_outlier(case: Case) -> Iterator[Observation]:
    total, norms = case.trace.duration_us, case.norms
    if norms.duration is None or (total is not None and total < MIN_DELAY_US):
        return
    slow: dict[str, Span] = {}
    for node in sorted(case.nodes, key=lambda node: node.duration_us or 0):
        if _is_slow(node.duration_us or 0, norms.node_durations.get(node.node or "")):
            slow[node.node or ""] = node
    for name, node in slow.items():
        if not any(other.startswith(f"{name}/") for other in slow):  # else a node of its subgraph is to blame
            norm = norms.node_durations[name]
            message = f"Node {name} {_took(node.duration_us or 0, norm)} of {words.duration(norm.median)}."
            yield Observation(Kind.LATENCY_OUTLIER, node, message, subject=name, by_norms=True)
    if total and not slow and _is_slow(total, norms.duration):
        message = f"The run {_took(total, norms.duration)} of {words.duration(norms.duration.median)}."
        yield Observation(Kind.LATENCY_OUTLIER, case.run.spans[0], message, by_norms=True)


def cost_outlier(case: Case) -> Iterator[Observation]:
    cost, norm = case.trace.cost, case.norms.cost
    if not cost or not norm or cost <= max(norm.limit(5, 3), norm.median + MIN_EXTRA_COST):
        return
    culprit = next((share for share in breakdown(case.run, case.norms) if share.dearest), None)
    if culprit is None:
        return
    usual = f"{words.times(cost, norm.median)} the median of {words.dollars(norm.median)}"
    message = f"The run cost {words.dollars(cost)}, {usual if norm.median else 'where most cost nothing'}"
    if culprit.node:
        message += f". Node {culprit.node} added {words.dollars(culprit.extra)}"
    first = next(span for span in case.run.spans if span.counted and (span.node or "") == culprit.node)
    yield Observation(Kind.COST_OUTLIER, first, message + words.error(culprit.reason), by_norms=True)
