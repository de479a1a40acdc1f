"""Feedback on a trace or a span."""

import math
import time
from typing import Any, SupportsFloat

from wakeline import lifecycle
from wakeline.errors import Contained, log
from wakeline.ids import as_hex, new_id
from wakeline.tracing import trace_id as current_trace_id

MAX_TEXT_CHARS = 10_000

_scoring = Contained("recording a score")


def score(
    name: str,
    value: bool | float | str,
    *,
    trace_id: object = None,
    span_id: object = None,
    comment: str | None = None,
) -> None:
    """Score the trace that the caller runs in, or the one given. A LangChain `run_id` serves as either id."""
    client = lifecycle.client
    if client is None:
        return
    with _scoring:
        trace_id, checked = trace_id or current_trace_id(), _checked(value)
        if trace_id is None or checked is None:
            lack = "a finite number, a boolean or text" if trace_id else "a trace_id, when called outside a trace"
            log.warning("Wakeline left out the score %r: it needs %s.", name, lack)
            return
        fields: dict[str, object] = {"id": new_id(), "trace_id": as_hex(trace_id), "created_at": time.time_ns() // 1000}
        fields.update(name=str(name), value=checked)
        if span_id:
            fields["span_id"] = as_hex(span_id, (16, 32))
        for field, text in (("value", checked), ("comment", comment)):
            if isinstance(text, str):
                fields[field] = str(client.plain(text))[:MAX_TEXT_CHARS]
        client.sender.add("scores", fields, essential=True)


def _checked(value: Any) -> bool | float | str | None:
    if hasattr(value, "dtype"):  # NumPy's booleans are not Python's
        value = value.tolist()
    if isinstance(value, (bool, str)):
        return value
    return float(value) if isinstance(value, SupportsFloat) and math.isfinite(value) else None
