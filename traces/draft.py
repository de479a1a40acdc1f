"""A trace while the writer changes it."""

from dataclasses import dataclass, field

import msgspec

from traces import summary, tally, tree
from traces.content import Packed
from traces.models import OPEN_STATUSES, Trace
from traces.pages import Pages
from traces.prices import PriceBook
from traces.runs import stored_tally
from traces.spans import Span, in_start_order, is_root
from traces.tally import Tally


@dataclass
class Draft:
    trace: Trace
    pages: Pages
    touched: set[str] = field(default_factory=set)  # ids of the spans that changed
    chunks: list[Packed] = field(default_factory=list)
    reprice: list[range] = field(default_factory=list)  # calls that ended in these microseconds are priced again
    quiet: bool = False
    tally: Tally = field(init=False)

    def __post_init__(self) -> None:
        self.tally = stored_tally(self.trace)
        self.quiet = self.trace.status == "incomplete"

    def ends_in_part(self) -> bool:
        """Whether the run has just ended while only some of its pages are loaded."""
        reports = () if self.pages.whole else (self.pages.spans[span_id].report for span_id in self.touched)
        return any(is_root(report) and report.ended_us is not None for report in reports)

    def recount(self, book: PriceBook) -> None:
        """Brings the spans, the tally and the row up to date.

        Of a long trace only some pages are loaded, so that a run which trickles in stays linear. Its tally moves by
        what those pages add now less what they added before, and the follow-up settles it from all its spans.
        """
        trace, pages = self.trace, self.pages
        unpriced = tree.resolve(pages.spans, None if pages.whole else self.touched)
        unpriced += [pages.spans[span_id] for span_id in self.touched if pages.spans[span_id].counted]
        for ends in self.reprice:
            unpriced += [span for span in pages.spans.values() if (span.report.ended_us or 0) in ends]
        for span in {id(span): span for span in unpriced}.values():
            _price(span, book)
        spans = in_start_order(pages.spans)
        if pages.whole:
            summary.describe(trace, spans)
            self.tally = tally.count(spans, None if trace.status in OPEN_STATUSES else trace.status)
        else:
            summary.locate(trace, spans)
            tally.add(self.tally, tally.count(in_start_order(pages.as_loaded())), -1)
            tally.add(self.tally, tally.count(spans), 1)
        if trace.status in OPEN_STATUSES:
            trace.status = "incomplete" if self.quiet else "running"
        summary.total(trace, self.tally)
        trace.settled, trace.page_count = pages.whole, pages.count
        trace.head.tally = msgspec.Raw(msgspec.msgpack.encode(self.tally))


def _price(span: Span, book: PriceBook) -> None:
    report = span.report
    charged = book.charge(span.model, report.provider, span.billed, report.ended_us or 0) if span.billed else None
    if charged:
        span.cost, span.saved = charged
    else:
        span.cost, span.saved = (span.pooled or report).reported_cost if span.counted else None, 0
