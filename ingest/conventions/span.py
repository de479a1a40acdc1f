from typing import Any

from msgspec import Struct


class SpanEvent(Struct, gc=False):
    name: str
    time_unix_nano: int
    attributes: dict[str, Any]


class OtelSpan(Struct, gc=False):
    """What a convention reads. It removes the attributes and events that it moves into the input or output."""

    name: str
    attributes: dict[str, Any]
    failed: bool = False
    status_message: str = ""
    events: list[SpanEvent] = []
    dropped_attributes: int = 0
