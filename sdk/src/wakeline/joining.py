"""Finds the distributed trace that a run is part of. A tracer that the application hasn't imported has none."""

import re
import sys

from wakeline.ids import as_hex, digest

_TRACEPARENT = re.compile(r"[0-9a-f]{2}-(?!0{32})([0-9a-f]{32})-(?!0{16})([0-9a-f]{16})-[0-9a-f]{2}")


def outer_span(traceparent: str | None) -> tuple[str, str] | None:
    """The trace id and span id to continue from."""
    if traceparent and (match := _TRACEPARENT.match(traceparent.strip())):
        return match[1], match[2]
    return _opentelemetry() or _skywalking()


def _opentelemetry() -> tuple[str, str] | None:
    if module := sys.modules.get("opentelemetry.trace"):
        active = module.get_current_span().get_span_context()
        if active.is_valid:
            return f"{active.trace_id:032x}", f"{active.span_id:016x}"
    return None


def _skywalking() -> tuple[str, str] | None:
    """SkyWalking's ids are free text, which the server maps to hex in this same way."""
    module = sys.modules.get("skywalking.trace.context")
    active = module and module.SpanContext.peek()
    if not active or isinstance(active, sys.modules["skywalking.trace.span"].NoopSpan):
        return None
    segment = active.context.segment
    return as_hex(segment.related_traces[0]), digest(f"{segment.segment_id}:{active.sid}")[:16]
