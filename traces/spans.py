"""A span as it is stored: its merged reports, and what the rest of its trace says about it."""

from typing import Any

from msgspec import Struct
from msgspec.structs import astuple

from traces.records import Report, Usage

CALL_KINDS = ("model", "embedding")
# From the mildest to the gravest: between two endings, the graver one is believed.
OUTCOMES = ("ok", "interrupted", "cancelled", "error", "stopped")

_FIELDS = Report.__struct_fields__
_OUTCOME = _FIELDS.index("outcome")
_EVERY_FIELD = (1 << len(_FIELDS)) - 1


class Pooled(Struct, array_like=True, frozen=True, gc=False):
    """The fullest account of a model call that several instrumentations reported."""

    usage: Usage | None
    model: str | None
    reported_cost: int | None


class Span(Struct, array_like=True, gc=False):
    report: Report
    provisional: int = 0  # a bit for each field of the report that only a start has given

    # Set by traces/pairing.py.
    repeat_of: tuple[str, str] | None = None  # trace and span id of the report that counts instead
    pooled: Pooled | None = None

    # Set by traces/tree.py.
    is_node: bool = False
    node: str | None = None  # "outer/inner": the node that this span is, or runs in
    counted: bool = False  # it counts as one model call
    model: str | None = None
    billed: Usage | None = None

    # Set from the price book, and kept until the call changes or is repriced.
    cost: int | None = None
    saved: int = 0  # what the cache saved, less what writing to it cost

    @property
    def started_us(self) -> int:
        """An end can arrive before its start; until then the span has no length."""
        return self.report.started_us or self.report.ended_us or 0

    @property
    def duration_us(self) -> int | None:
        ended = self.report.ended_us
        # Clients that round to milliseconds can end a fast span before it began.
        return None if ended is None else max(ended - self.started_us, 0)

    @property
    def claims_usage(self) -> bool:
        report = self.report
        return report.ended_us is not None and (report.usage is not None or report.kind in CALL_KINDS)


def fullest(usages: list[Usage]) -> Usage:
    """Of several accounts of one call. A client that doesn't know a detail says zero."""
    return Usage(*map(max, zip(*map(astuple, usages), strict=True)))


def is_root(report: Report) -> bool:
    """An end that has come before its start names no parent either."""
    return report.parent_id is None and (report.started_us is not None or report.name is not None)


def first_seen(report: Report) -> Span:
    return Span(report, _EVERY_FIELD if report.ended_us is None else 0)


def merge(span: Span, report: Report) -> bool:
    """Adds a report to a span, and says whether that changed it.

    Each field keeps an end's value over a start's, and otherwise the greater one, so order and repetition can't matter.
    """
    from_start = report.ended_us is None
    values: list[Any] = list(astuple(span.report))
    provisional = span.provisional
    for index, value in enumerate(astuple(report)):
        if value is None:
            continue
        held, bit = values[index], 1 << index
        if held is None or (provisional & bit and not from_start):
            values[index] = value
            provisional = provisional | bit if from_start else provisional & ~bit
        elif bool(provisional & bit) == from_start and value != held:
            values[index] = max(held, value, key=OUTCOMES.index) if index == _OUTCOME else max(held, value)
    merged = Report(*values)
    changed = merged != span.report or provisional != span.provisional
    span.report, span.provisional = merged, provisional
    return changed


def in_start_order(spans: dict[str, Span]) -> list[Span]:
    """The spans that have a time. One that has only been sent content waits unseen for its start."""
    timed = [(span.started_us, span_id, span) for span_id, span in spans.items()]
    timed.sort()
    return [span for started_us, _, span in timed if started_us]
