"""Why a run cost what it did, node by node."""

from collections import Counter, defaultdict
from dataclasses import dataclass

from insights.findings.norms import Norms
from traces import shape, tally
from traces.measures import Counts, Sums
from traces.runs import Run
from traces.spans import Span


@dataclass(frozen=True)
class Share:
    """One node's part of a run's cost, beside its part in the agent's other runs."""

    node: str
    spent: Sums
    visits: int
    dearest: Span | None
    others: Sums
    # The median run's cost, split as the other runs split theirs, so that the extras add up to the run's excess.
    usual_cost: int
    usual_visits: float
    usual_calls: float

    @property
    def extra(self) -> int:
        return self.spent.cost - self.usual_cost

    @property
    def reason(self) -> str | None:
        """Whichever of the calls' number, prompts, replies and price per token grew the most."""
        spent, others = self.spent, self.others
        if self.extra <= 0 or not spent.model_calls:
            return None
        if not others.model_calls:
            return "it does not usually call a model"
        calls = f"{spent.model_calls:,} model call{'s' * (spent.model_calls > 1)} instead of {self.usual_calls:.2g}"
        causes = [(spent.model_calls / self.usual_calls, calls)]
        for name, now, usual in (
            ("prompts", spent.input_tokens / spent.model_calls, others.input_tokens / others.model_calls),
            ("replies", spent.output_tokens / spent.model_calls, others.output_tokens / others.model_calls),
        ):
            causes.append((now / max(usual, 1), f"{name} of {now:,.0f} tokens instead of {usual:,.0f}"))
        if (now := _price(spent)) and (usual := _price(others)):
            causes.append((now / usual, f"a price per token {now / usual:.1f} times the usual"))
        growth, words = max(causes)
        return words if growth >= 1.5 else None


def _price(sums: Sums) -> float:
    return sums.cost / max(sums.input_tokens + sums.output_tokens, 1)


def breakdown(run: Run, norms: Norms) -> list[Share]:
    """The largest excess first. `norms` must be fresh, because this run is taken out of them."""
    spent: dict[str, Counts] = defaultdict(lambda: defaultdict(int))
    dearest: dict[str, Span] = {}
    for call in sorted((span for span in run.spans if span.counted), key=lambda span: span.cost or 0):
        tally.count_call(spent[call.node or ""], call)
        dearest[call.node or ""] = call
    visits = Counter(span.node for span in shape.visits(run.spans))
    others = {}
    for node in sorted(spent.keys() | norms.spend.keys()):
        pairs = zip(norms.spend.get(node, Sums()).sums, Sums.of(spent[node]).sums, strict=True)
        others[node] = Sums([max(total - own, 0) for total, own in pairs])
    other_runs = max(norms.runs - 1, 1)
    scale = (norms.cost.median if norms.cost else 0) / (sum(sums.cost for sums in others.values()) or 1)
    shares = [
        Share(
            node,
            Sums.of(spent[node]),
            visits[node],
            dearest.get(node),
            sums,
            usual_cost=round(sums.cost * scale),
            usual_visits=max(norms.visits.get(node, 0) - visits[node], 0) / other_runs,
            usual_calls=sums.model_calls / other_runs,
        )
        for node, sums in others.items()
    ]
    return sorted(shares, key=lambda share: -share.extra)
