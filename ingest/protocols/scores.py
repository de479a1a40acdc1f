import math
import time

from ingest.protocols.fields import time_us
from traces.records import ScoreReport
from traces.text import label, storable

# A reviewer's note, not a document.
MAX_TEXT = 10_000


def make_score(
    score_id: str,
    name: str,
    trace_id: str | None,
    span_id: str | None,
    value: bool | float | None,
    text: str | None,
    comment: str | None,
    created_at: str | int | None,
) -> ScoreReport:
    if not name.strip():
        raise ValueError("a score needs a name")
    if trace_id is None and span_id is None:
        raise ValueError("a score needs the id of a trace or a run")
    if value is not None and not math.isfinite(value):
        raise ValueError("a score must be a finite number")
    return ScoreReport(
        id=score_id,
        name=label(name),
        created_us=time.time_ns() // 1000 if created_at is None else time_us(created_at, "created_at"),
        trace_id=trace_id,
        span_id=span_id,
        value=value,
        text=_bounded(text),
        comment=_bounded(comment),
    )


def _bounded(text: str | None) -> str | None:
    if not text:
        return None
    return storable(text if len(text) <= MAX_TEXT else text[: MAX_TEXT - 1] + "…")
