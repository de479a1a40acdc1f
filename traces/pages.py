"""Reads and writes the packed spans of traces."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

import msgspec

from traces import sql
from traces.models import Page, Trace
from traces.packing import pack, span_key, span_keys, unpack
from traces.records import Report
from traces.spans import Span, first_seen, merge

# A changed span rewrites its page, so this bounds the cost of one event in a long run.
PAGE_SPANS = 64

_spans = msgspec.msgpack.Decoder(list[Span])


@dataclass
class Pages:
    """The loaded pages of one trace."""

    count: int = 0
    loaded: dict[int, list[Span]] = field(default_factory=dict)
    bodies: dict[int, bytes] = field(default_factory=dict)
    spans: dict[str, Span] = field(default_factory=dict)

    @property
    def whole(self) -> bool:
        return len(self.loaded) == self.count

    def take(self, number: int, body: bytes) -> None:
        if number not in self.loaded:
            page = self.loaded[number] = unpack(body, _spans)
            self.bodies[number] = body
            self.spans.update({span.report.span_id: span for span in page})

    def as_loaded(self) -> dict[str, Span]:
        """The spans before any change."""
        return {span.report.span_id: span for body in self.bodies.values() for span in unpack(body, _spans)}

    def add(self, report: Report) -> bool:
        """Says whether the report brought anything new. The last page, and the span's own, must be loaded."""
        if span := self.spans.get(report.span_id):
            return merge(span, report)
        if self.count == 0 or len(self.loaded[self.count - 1]) >= PAGE_SPANS:
            self.loaded[self.count] = []
            self.count += 1
        span = self.spans[report.span_id] = first_seen(report)
        self.loaded[self.count - 1].append(span)
        return True

    def changed_rows(self, trace_number: int) -> Iterable[dict[str, Any]]:
        for number, page in self.loaded.items():
            if (body := pack(page)) != self.bodies.get(number):
                keys = span_keys(span.report.span_id for span in page)
                yield {"trace_number": trace_number, "number": number, "keys": keys, "body": body}


def read(project_id: int, trace_numbers: Iterable[int]) -> list[tuple[Any, ...]]:
    return sql.run(
        "SELECT trace_number, number, body FROM traces_page WHERE project_id = %s AND trace_number = ANY(%s::bigint[])",
        [project_id, sql.array(trace_numbers)],
    )


def read_around(trace: Trace, span_ids: Iterable[str]) -> list[tuple[Any, ...]]:
    """The pages of a long trace that hold the given spans, and its last two, which hold the steps before new ones."""
    return sql.run(
        "SELECT trace_number, number, body FROM traces_page WHERE project_id = %s AND trace_number = %s "
        "AND (number >= %s OR EXISTS (SELECT FROM unnest(%b::bytea[]) AS wanted WHERE position(wanted IN keys) > 0))",
        [trace.project_id, trace.id, trace.page_count - 2, [span_key(span_id) for span_id in span_ids]],
    )


def read_spans(project_id: int, trace_numbers: Iterable[int]) -> dict[int, dict[str, Span]]:
    pages: dict[int, Pages] = defaultdict(Pages)
    for trace_number, number, body in read(project_id, trace_numbers):
        pages[trace_number].take(number, body)
    return {trace_number: found.spans for trace_number, found in pages.items()}


def save(project_id: int, rows: list[dict[str, Any]]) -> None:
    sql.insert(Page, project_id, rows, sql.replacing(Page, "trace_number", "number"))
