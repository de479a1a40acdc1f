"""Reads and writes the packed spans of traces."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

import msgspec

from traces import bundles, sql
from traces.models import Page, Trace
from traces.packing import compress, decompress, span_key, span_keys
from traces.records import Report
from traces.spans import Span, first_seen, merge

# A changed span rewrites its page, so this bounds the cost of one event in a long run.
PAGE_SPANS = 64

Found = tuple[int, int, bytes]  # the trace's number, the page's, and the page as MessagePack

_spans = msgspec.msgpack.Decoder(list[Span])


@dataclass
class Pages:
    """The loaded pages of one trace."""

    count: int = 0
    loaded: dict[int, list[Span]] = field(default_factory=dict)
    encoded: dict[int, bytes] = field(default_factory=dict)
    spans: dict[str, Span] = field(default_factory=dict)

    @property
    def whole(self) -> bool:
        return len(self.loaded) == self.count

    def take(self, number: int, encoded: bytes) -> None:
        if number not in self.loaded:
            page = self.loaded[number] = _spans.decode(encoded)
            self.encoded[number] = encoded
            self.spans.update(_by_id(page))

    def as_loaded(self) -> dict[str, Span]:
        """The spans before any change."""
        return _by_id([span for page in self.encoded.values() for span in _spans.decode(page)])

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

    def changed(self) -> set[int]:
        """Brings `encoded` up to date, and names the pages that differ from before."""
        before, self.encoded = self.encoded, {n: msgspec.msgpack.encode(page) for n, page in self.loaded.items()}
        return {number for number, page in self.encoded.items() if page != before.get(number)}

    def row(self, trace_number: int, number: int) -> dict[str, Any]:
        keys = span_keys(span.report.span_id for span in self.loaded[number])
        return {"trace_number": trace_number, "number": number, "keys": keys, "body": compress(self.encoded[number])}


def read(project_id: int, trace_numbers: Collection[int]) -> Iterator[Found]:
    rows = sql.run(
        "SELECT trace_number, number, body FROM traces_page WHERE project_id = %s AND trace_number = ANY(%s::bigint[])",
        [project_id, sql.array(trace_numbers)],
    )
    return _with_first_pages(project_id, trace_numbers, rows)


def read_around(trace: Trace, span_ids: Iterable[str]) -> Iterator[Found]:
    """The pages of a long trace that hold the given spans, and its last two, which hold the steps before new ones."""
    rows = sql.run(
        "SELECT trace_number, number, body FROM traces_page WHERE project_id = %s AND trace_number = %s "
        "AND (number >= %s OR EXISTS (SELECT FROM unnest(%b::bytea[]) AS wanted WHERE position(wanted IN keys) > 0))",
        [trace.project_id, trace.id, trace.page_count - 2, [span_key(span_id) for span_id in span_ids]],
    )
    may_be_bundled = trace.bundle is not None or trace.page_count == 1
    return _with_first_pages(trace.project_id, [trace.id] if may_be_bundled else [], rows)


def _with_first_pages(project_id: int, trace_numbers: Iterable[int], rows: list[Found]) -> Iterator[Found]:
    yield from ((trace_number, number, decompress(body)) for trace_number, number, body in rows)
    missing = set(trace_numbers) - {trace_number for trace_number, number, _ in rows if number == 0}
    yield from ((trace_number, 0, page) for trace_number, page in bundles.read(project_id, missing, bundles.PAGES))


def read_spans(project_id: int, trace_numbers: Collection[int]) -> dict[int, dict[str, Span]]:
    spans: dict[int, dict[str, Span]] = defaultdict(dict)
    for trace_number, _, encoded in read(project_id, trace_numbers):
        spans[trace_number].update(_by_id(_spans.decode(encoded)))
    return spans


def _by_id(page: list[Span]) -> dict[str, Span]:
    return {span.report.span_id: span for span in page}


def save(project_id: int, rows: list[dict[str, Any]]) -> None:
    sql.insert(Page, project_id, rows, sql.replacing(Page, "trace_number", "number"))


def delete(project_id: int, trace_numbers: Collection[int]) -> None:
    if trace_numbers:
        sql.run(
            "DELETE FROM traces_page WHERE project_id = %s AND trace_number = ANY(%s::bigint[])",
            [project_id, sql.array(trace_numbers)],
        )
