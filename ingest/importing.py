"""Reads files of spans: our own JSON exports, and OTLP JSON."""

from collections.abc import Iterator
from datetime import datetime
from typing import IO, Any

import msgspec
from msgspec import Raw, Struct
from msgspec.structs import astuple

from ingest.protocols import limits, otlp
from ingest.protocols.errors import Refused
from ingest.protocols.fields import hex_id
from ingest.protocols.scores import make_score
from traces import jsontext
from traces.export.rows import NamedReport
from traces.records import PICO_PER_USD, Content, Delivery, Event, Report, Usage
from traces.text import excerpt, label

BATCH_SPANS = 1000
BATCH_BYTES = 16_000_000
# A file that is one JSON value has to be read whole. JSON Lines have no limit.
MAX_DOCUMENT_BYTES = 1_000_000_000

_NULL = Raw(b"null")
_EXCERPTS = {"message": 2000, "question": 2000, "answer": 2000}
_LARGEST = {"reported_cost": limits.MAX_COST_USD * PICO_PER_USD * 100, "step": 2**31, "task": 2**63}


class ExportedScore(Struct):
    id: str
    name: str
    created_at: datetime
    span_id: str | None = None
    value: bool | float | str | None = None
    text: str | None = None
    comment: str | None = None


class ScopeSpans(Struct):
    scope: Raw = Raw(b"{}")
    spans: list[Raw] = []


class ResourceSpans(Struct, rename="camel"):
    resource: Raw = Raw(b"{}")
    scope_spans: list[ScopeSpans] = []


class Item(Struct):
    """An exported span, an exported trace with its spans, or an OTLP request."""

    trace_id: str | None = None
    report: NamedReport | None = None  # type: ignore[valid-type]
    input: Raw = _NULL
    output: Raw = _NULL
    attributes: Raw = _NULL
    error: Raw = _NULL
    scores: list[ExportedScore] = []
    deleted: bool = False
    span_count: int | None = None
    spans: list[Raw] | None = None
    resource_spans: list[ResourceSpans] | None = msgspec.field(default=None, name="resourceSpans")


_items = msgspec.json.Decoder(Item | list[Raw])


def read(file: IO[str]) -> Iterator[Delivery]:
    """A line or span that can't be read is named in `rejected`, and the rest go on."""
    batch, size = Delivery(), 0
    for place, text in _values(file):
        for part in _deliveries(place, text):
            batch.events += part.events
            batch.scores += part.scores
            batch.rejected += part.rejected
            size += sum(len(value or b"") for event in part.events for value in astuple(event.content))
            if len(batch.events) + len(batch.rejected) >= BATCH_SPANS or size >= BATCH_BYTES:
                yield batch
                batch, size = Delivery(), 0
    yield batch


def _values(file: IO[str]) -> Iterator[tuple[str, str]]:
    """Each line, unless the file begins with a line that only opens a value."""
    started = False
    for number, line in enumerate(file, 1):
        if not line.strip():
            continue
        if not started and line.rstrip().endswith(("{", "[")):
            rest = file.read(MAX_DOCUMENT_BYTES)
            if file.read(1):
                raise ValueError(f"It is one JSON value of over {MAX_DOCUMENT_BYTES:,} bytes. Save it as JSON Lines.")
            yield "The file", line + rest
            return
        started = True
        yield f"Line {number}", line


def _deliveries(place: str, text: str | Raw) -> Iterator[Delivery]:
    try:
        item = jsontext.decode(text, _items)
        if isinstance(item, list):
            item = Item(spans=item)
        if item.spans is not None:
            for number, each in enumerate(item.spans, 1):
                yield from _deliveries(f"{place}, item {number}", each)
        elif item.resource_spans is not None:
            yield from _otlp(place, item.resource_spans)
        elif not item.deleted:
            yield _exported(item)
    except (ValueError, RecursionError, Refused) as error:
        yield Delivery(rejected=[f"{place}: {error.message if isinstance(error, Refused) else error}"])


def _otlp(place: str, resources: list[ResourceSpans]) -> Iterator[Delivery]:
    """In parts, since a file can hold more than a request may."""
    for resource in resources:
        for scope in resource.scope_spans:
            for start in range(0, len(scope.spans), BATCH_SPANS // 10):
                spans = ScopeSpans(scope.scope, scope.spans[start : start + BATCH_SPANS // 10])
                request = msgspec.json.encode({"resourceSpans": [ResourceSpans(resource.resource, [spans])]})
                delivery = otlp.decode(request, otlp.JSON)
                delivery.rejected = [f"{place}: {reason}" for reason in delivery.rejected]
                yield delivery


def _exported(item: Item) -> Delivery:
    if item.report is None:
        if item.span_count is not None:
            raise ValueError("this is a trace's summary, without its spans. Export spans as JSON Lines instead.")
        raise ValueError("this is neither a span exported by Wakeline (with `report`) nor OTLP JSON (`resourceSpans`).")
    trace_id = hex_id(item.trace_id, "trace_id")
    report = Report(*(_checked(*pair) for pair in zip(Report.__struct_fields__, astuple(item.report), strict=True)))
    report.span_id = hex_id(report.span_id, "span_id", (16, 32))
    if (report.ended_us is None) != (report.outcome is None):
        raise ValueError("`outcome` and `ended_us` go together")
    values = (item.input, item.output, item.attributes, item.error)
    content = Content(*(None if value == _NULL else bytes(value) for value in values))
    scores = [
        make_score(
            hex_id(score.id, "id"),
            score.name,
            trace_id,
            score.span_id and hex_id(score.span_id, "span_id", (16, 32)),
            None if isinstance(score.value, str) else score.value,
            score.text,
            score.comment,
            score.created_at.isoformat(),
        )
        for score in item.scores
    ]
    return Delivery([Event(trace_id, report, content)], scores)


def _checked(name: str, value: Any) -> Any:
    """A file may have been edited, so it gets the checks that a client does."""
    if isinstance(value, str):
        return excerpt(value, _EXCERPTS[name]) if name in _EXCERPTS else label(value)
    if isinstance(value, tuple):
        return tuple(_checked(name, each) for each in value)
    numbers = astuple(value) if isinstance(value, Usage) else [value] if isinstance(value, int) else []
    largest = limits.MAX_TOKENS if isinstance(value, Usage) else _LARGEST.get(name, limits.MAX_TIME_US)
    if not all(-(name == "step") * largest <= number <= largest for number in numbers):
        raise ValueError(f"`{name}` is out of range")
    return value
