"""OTLP requests, encoded directly: protobuf's own builders would take longer than the ingest being measured."""

from collections.abc import Iterable, Iterator
from functools import cache
from itertools import islice

from benchmarks.traffic import Span

REQUEST_SPANS = 256


@cache
def _varint(number: int) -> bytes:
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + _varint(number >> 7)


def _field(tag: bytes, body: bytes) -> bytes:
    return b"".join((tag, _varint(len(body)), body))


def _attribute(key: str, value: str | int) -> bytes:
    held = b"\x18" + _varint(value) if isinstance(value, int) else _field(b"\x0a", value.encode())
    return _field(b"\x0a", key.encode()) + _field(b"\x12", held)


def _span(span: Span) -> bytes:
    parts = [
        _field(b"\x0a", span.trace_id),
        _field(b"\x12", span.span_id),
        _field(b"\x22", span.parent_id),
        _field(b"\x2a", span.name.encode()),
        b"\x39" + span.start_ns.to_bytes(8, "little"),
        b"\x41" + span.end_ns.to_bytes(8, "little"),
        *(_field(b"\x4a", _attribute(key, value)) for key, value in span.attributes.items()),
        _field(b"\x7a", _field(b"\x12", b"TimeoutError: no answer") + b"\x18\x02" if span.failed else b"\x18\x01"),
    ]
    return _field(b"\x12", b"".join(parts))


def requests(spans: Iterable[Span], size: int = REQUEST_SPANS) -> Iterator[tuple[int, bytes]]:
    """Each request's span count and body."""
    resource = _field(b"\x0a", _field(b"\x0a", _attribute("service.name", "shop")))
    scope = _field(b"\x0a", _field(b"\x0a", b"openinference.instrumentation.langchain"))
    waiting = iter(spans)
    while batch := list(islice(waiting, size)):
        yield len(batch), _field(b"\x0a", resource + _field(b"\x12", scope + b"".join(map(_span, batch))))
