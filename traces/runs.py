"""A trace with its spans, for code that reads."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache

import msgspec

from traces import bundles, content, pages
from traces.models import Trace
from traces.records import Content
from traces.spans import Span, in_start_order
from traces.tally import Tally

_tallies = msgspec.msgpack.Decoder(Tally)


@dataclass
class Run:
    trace: Trace
    spans: list[Span]  # in start order
    # The content that a bundle holds of the runs loaded with this one.
    bundled: Callable[[int], bundles.Section] | None = None

    @cached_property
    def by_id(self) -> dict[str, Span]:
        return {span.report.span_id: span for span in self.spans}

    def content(self, span_id: str) -> Content:
        """One query or two. `traces.values.parse` reads its values."""
        trace = self.trace
        known = self.bundled(trace.bundle) if self.bundled and trace.bundle is not None else None
        return content.read_span(trace.project_id, trace.id, span_id, known)


def load_runs(project_id: int, traces: Sequence[Trace]) -> list[Run]:
    """All together, so the queries are few however many the traces are."""
    spans = pages.read_spans(project_id, [trace.id for trace in traces])

    @lru_cache(maxsize=4)
    def bundled(bundle: int) -> bundles.Section:
        return dict(bundles.read(project_id, [t.id for t in traces if t.bundle == bundle], bundles.CONTENTS))

    return [Run(trace, in_start_order(spans.get(trace.id, {})), bundled) for trace in traces]


def stored_tally(trace: Trace) -> Tally:
    return _tallies.decode(trace.head.tally)
