import math
import time

from ingest.protocols.fields import time_us
from traces.records import ScoreReport
from traces.text import label, storable

# A reviewer's note, not a document.
MAX_COMMENT = 10_000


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
    if comment and len(comment) > MAX_COMMENT:
        comment = comment[:MAX_COMMENT] + "…"
    return ScoreReport(
        id=score_id,
        name=label(name),
        created_us=time.time_ns() // 1000 if created_at is None else time_us(created_at, "created_at"),
        trace_id=trace_id,
        span_id=span_id,
        value=value,
        text=label(text) if text else None,
        comment=storable(comment) if comment else None,
    )
