"""What a rule is given, and what it gives back."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from insights.findings.kinds import Kind
from insights.findings.norms import Norms
from traces.messages import Message, ToolCall
from traces.runs import Run
from traces.spans import Span
from traces.values import parse

_DIGITS = re.compile(r"\d+")


@dataclass(frozen=True, slots=True)
class Observation:
    kind: Kind
    span: Span  # where it began
    message: str
    subject: str = ""  # tells apart one run's findings of one kind
    node: str | None = None  # where that is not the span's own
    by_norms: bool = False  # it would not have been made without the agent's history


class Case:
    """A run, sorted once for all rules. Only `input` and `output` cost a query, so rules look at slim facts first."""

    def __init__(self, run: Run, norms: Norms, now_us: int) -> None:
        self.run, self.trace, self.norms, self.now_us = run, run.trace, norms, now_us
        self.nodes = [span for span in run.spans if span.is_node]
        self.tools = [span for span in run.spans if span.report.kind == "tool"]
        self.calls = [span for span in run.spans if span.counted and span.report.kind != "embedding"]

    @cached_property
    def node_of_task(self) -> dict[int | None, Span]:
        return {node.report.task: node for node in self.nodes}

    @cached_property
    def answered_calls(self) -> list[Span]:
        return [call for call in self.calls if call.report.outcome == "ok"]

    def graph_of(self, span: Span) -> str | None:
        """Names the invocation of a subgraph that a span runs in, so that parallel branches stay apart."""
        if span.report.scope is None:
            return None
        node = self.node_of_task.get(span.report.task)
        return (node or span).report.parent_id

    def input(self, span: Span) -> Any:
        return parse(self.run.content(span.report.span_id).input)

    def output(self, span: Span) -> Any:
        return parse(self.run.content(span.report.span_id).output)


def follows(earlier: Span, later: Span) -> bool:
    """One came after the other by the graph's design. Branches of one step don't, even if they ran in turn."""
    first, second = earlier.report, later.report
    if first.task != second.task and first.step is not None:
        return first.step != second.step
    # Some clients round an end to the millisecond.
    return first.ended_us is not None and first.ended_us <= later.started_us + 1000


def in_turn(spans: Iterable[Span]) -> list[Span]:
    """The first of each set of spans that ran side by side."""
    kept: list[Span] = []
    for span in spans:
        if not kept or follows(kept[-1], span):
            kept.append(span)
    return kept


def without_digits(text: str) -> str:
    return _DIGITS.sub("0", text)


def called_tools(messages: list[Message]) -> dict[str | None, str]:
    """Names by call id, for the results that carry no name of their own."""
    return {part.id: part.name for message in messages for part in message.parts if isinstance(part, ToolCall)}
