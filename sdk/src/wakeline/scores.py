"""Feedback on a trace or a span."""

import math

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
        trace_id = trace_id or current_trace_id()
        plain = client.copy(value)[0] if isinstance(value, (str, int)) or hasattr(value, "dtype") else float(value)
        if trace_id is None:
            log.warning("Wakeline left out the score %r: outside a trace it needs a trace_id.", name)
        elif not isinstance(plain, (str, int, float)) or (isinstance(value, float) and not math.isfinite(value)):
            log.warning("Wakeline left out the score %r: its value must be a finite number, a boolean or text.", name)
        else:
            fields = {"id": new_id(), "trace_id": as_hex(trace_id), "name": str(name), "value": plain}
            if isinstance(plain, str):
                fields["value"] = str(client.plain(plain))[:MAX_TEXT_CHARS]
            if span_id:
                fields["span_id"] = as_hex(span_id, (16, 32))
            if comment:
                fields["comment"] = str(client.plain(comment))[:MAX_TEXT_CHARS]
            client.sender.add("scores", fields, essential=True)
