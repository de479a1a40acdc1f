"""A trace with its spans, for code that reads."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import msgspec

from traces import content, pages
from traces.models import Trace
from traces.records import Content
from traces.spans import Span, in_start_order
from traces.tally import Tally

_tallies = msgspec.msgpack.Decoder(Tally)


@dataclass
class Run:
    trace: Trace
    spans: list[Span]  # in start order

    @cached_property
    def by_id(self) -> dict[str, Span]:
        return {span.report.span_id: span for span in self.spans}

    def content(self, span_id: str) -> Content:
        """Queries each time. `traces.values.parse` reads its values."""
        return content.read_span(self.trace.project_id, self.trace.id, span_id)


def load_runs(project_id: int, traces: Sequence[Trace]) -> list[Run]:
    """Two queries at most, however many traces."""
    spans = pages.read_spans(project_id, [trace.id for trace in traces])
    return [Run(trace, in_start_order(spans.get(trace.id, {}))) for trace in traces]


def stored_tally(trace: Trace) -> Tally:
    return _tallies.decode(trace.head.tally)
