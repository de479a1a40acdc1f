"""A run that goes round without getting anywhere."""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise
from typing import Any

from insights.findings import words
from insights.findings.case import Case, Observation, follows, in_turn, without_digits
from insights.findings.kinds import Kind
from insights.findings.norms import Norm
from traces.spans import Span

ROUNDS = 10
# The first rounds of a window show what the loop says. Two, because a loop may swing between two states.
LEARNING_ROUNDS = 2
MAX_SPANS_READ = 200  # each is a query; a wider loop is left to the other tests
MAX_NAMED_NODES = 6

_RECURSION_LIMIT = re.compile(r"GraphRecursionError|Recursion limit of \d+ reached")
# New on every message, whatever it says.
_BOOKKEEPING = frozenset(
    ["id", "tool_call_id", "tool_use_id", "call_id", "response_metadata", "usage_metadata", "system_fingerprint"]
)


def loop(case: Case) -> Iterator[Observation]:
    exhausted = _RECURSION_LIMIT.search(case.trace.message or "")
    if not exhausted and max(len(case.nodes), len(case.tools), len(case.calls)) < ROUNDS:
        return
    rounds = _longest_cycle(case)
    found = None
    if exhausted or not _is_usual_size(case):
        found = _repeated_tool(case) or _stalled(case, rounds) or _beyond_norm(case, rounds)
    if exhausted and found:
        yield replace(found, message=f"{found.message} The run ended at the recursion limit.", by_norms=False)
    elif exhausted:
        circling = f", going round {_cycle(case, rounds)} {len(rounds)} times" if len(rounds) > 1 else ""
        message = f"The run hit the recursion limit after {case.trace.steps} steps{circling}."
        yield Observation(Kind.LOOP, (rounds or case.run.spans)[0], message)
    elif found:
        yield found


def _size(case: Case) -> tuple[int | None, Norm | None]:
    """In steps, or with no graph in tokens."""
    trace, norms = case.trace, case.norms
    return (trace.steps, norms.steps) if trace.steps else (trace.tokens, norms.tokens)


def _is_usual_size(case: Case) -> bool:
    """An agent that polls in most of its runs is doing its job."""
    size, norm = _size(case)
    return bool(size and norm and size <= 2 * norm.median)


def _repeated_tool(case: Case) -> Observation | None:
    """Counts rounds in which a tool was asked and answered alike, while no tool brought anything new."""
    call_starts = [call.started_us for call in case.calls]
    seen = set()
    streaks: dict[str | None, dict[object, list[Span]]] = defaultdict(dict)
    longest: list[Span] = []
    for tool in case.tools:
        report = tool.report
        if report.output_shape is None and (report.outcome != "error" or report.input_shape is None):
            continue  # still running, or its content is not stored
        graph = case.graph_of(tool)
        shape = graph, report.name, report.input_shape, report.output_shape
        if shape not in seen:
            seen.add(shape)
            streaks[graph] = {}
        streak = streaks[graph].setdefault(shape, [])
        if not streak or _is_new_round(streak[-1], tool, call_starts):
            streak.append(tool)
            longest = max(longest, streak, key=len)
    if len(longest) < ROUNDS:
        return None
    first = longest[0]
    message = (
        f"The agent called {first.report.name} {len(longest)} times with no progress: "
        "the arguments and results differ at most in their digits."
    )
    return Observation(Kind.LOOP, first, message)


def _is_new_round(earlier: Span, tool: Span, call_starts: list[int]) -> bool:
    if not follows(earlier, tool):
        return False
    if earlier.report.task != tool.report.task:
        return True
    # Within one node, or with no graph, the tools that one reply asked for are one round.
    calls_before = bisect_left(call_starts, tool.started_us)
    if calls_before == 0:
        return tool.report.task is None
    return calls_before > bisect_left(call_starts, earlier.started_us)


def _longest_cycle(case: Case) -> list[Span]:
    """The span that opens each round: visits of the node that came round most often, or with no graph, model calls."""
    if not case.nodes:
        return in_turn(case.answered_calls)
    visits = defaultdict(list)
    for node in case.node_of_task.values():
        visits[node.report.parent_id, node.node].append(node)
    return max(map(in_turn, visits.values()), key=len)


def _between(spans: list[Span], first: Span, last: Span) -> list[Span]:
    return [span for span in spans if first.started_us <= span.started_us < last.started_us]


def _cycle(case: Case, rounds: list[Span]) -> str:
    if not case.nodes:
        return f"calls to {rounds[0].model or 'the model'}"
    members = [node for node in _between(case.nodes, *rounds[-2:]) if case.graph_of(node) == case.graph_of(rounds[0])]
    names = list(dict.fromkeys(node.node or "" for node in members or rounds))
    return " → ".join(names[:MAX_NAMED_NODES] + ["…"] * (len(names) > MAX_NAMED_NODES))


def _stalled(case: Case, rounds: list[Span]) -> Observation | None:
    """The latest rounds put no new words into any prompt or into the state."""
    if len(rounds) < ROUNDS:
        return None
    window = rounds[-ROUNDS:]
    tools, calls, nodes = (_between(spans, window[0], window[-1]) for spans in (case.tools, case.calls, case.nodes))
    shapes = {(tool.report.input_shape, tool.report.output_shape) for tool in tools}
    if len(shapes) >= ROUNDS - 1 or len(calls) + len(nodes) > MAX_SPANS_READ:
        return None
    seen: set[str] = set()
    for number, (first, last) in enumerate(pairwise(window)):
        values = [*map(case.input, _between(calls, first, last)), *map(case.output, _between(nodes, first, last))]
        # With no model in it, a cycle that only counts is ordinary code.
        texts = {without_digits(text) if calls else text for text in _texts(values)}
        if not texts or (number >= LEARNING_ROUNDS and not texts <= seen):
            return None
        seen |= texts
    message = f"The run went round {_cycle(case, rounds)} {len(rounds)} times, and the latest rounds said nothing new."
    return Observation(Kind.LOOP, rounds[0], message)


def _texts(value: Any) -> Iterator[str]:
    pending = [value]
    while pending:
        item = pending.pop()
        if isinstance(item, dict):
            pending += [inner for key, inner in item.items() if key not in _BOOKKEEPING]
        elif isinstance(item, list):
            pending += item
        elif item is not None:
            yield str(item)


def _beyond_norm(case: Case, rounds: list[Span]) -> Observation | None:
    trace, norms = case.trace, case.norms
    size, norm = _size(case)
    if len(rounds) < ROUNDS or not size or not norm or size <= norm.limit(3, 2.5):
        return None
    first = rounds[0]
    usual = norms.visits.get(first.node or "", 0) if first.is_node else sum(s.model_calls for s in norms.spend.values())
    if len(rounds) < 3 * usual / norms.runs:  # something else made the run large
        return None
    message = (
        f"The run went round {_cycle(case, rounds)} {len(rounds)} times, in {size:,} "
        f"{'steps' if trace.steps else 'tokens'}: {words.times(size, norm.median)} the {norm.median:,.0f} "
        "that this agent usually takes."
    )
    return Observation(Kind.LOOP, first, message, by_norms=True)
