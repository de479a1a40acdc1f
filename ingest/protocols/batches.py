"""What every protocol does with a request: refuse it whole, or keep each of its items that can be kept."""

import re
from collections.abc import Callable, Iterable

from msgspec import Raw
from msgspec.json import Decoder

from ingest.protocols.errors import Refused
from ingest.protocols.limits import MAX_SPANS, MAX_VALUE_BYTES, MAX_VALUES, MIB
from traces import jsontext
from traces.records import Delivery, Event
from traces.text import excerpt

_BASE64 = re.compile(rb"(?<=[\",])[A-Za-z0-9+/]{65536,}+=*")
# What is left of each attribute when together they are too large.
_ATTRIBUTE_BYTES = 4096
_attributes = jsontext.decoder(dict[str, Raw])


def media_type(content_type: str) -> str:
    return content_type.partition(";")[0].strip().lower()


def read_json[T](body: bytes, shape: Decoder[T]) -> T:
    check_values(body, b",[{")
    try:
        return jsontext.decode(body, shape)
    except ValueError as error:
        raise Refused(400, f"The body can't be read. {_reason(error)}") from None


def check_values(body: bytes, marks: bytes) -> None:
    """Bounds the parser's memory beforehand: each value in the body costs one of the bytes in `marks`."""
    if len(body) > MAX_VALUES and sum(map(body.count, marks)) > MAX_VALUES:
        raise Refused(413, f"The body holds more than {MAX_VALUES:,} values. Send smaller batches.")


def check_count(count: int) -> None:
    if count > MAX_SPANS:
        raise Refused(413, f"The body holds more than {MAX_SPANS:,} spans or scores. Send smaller batches.")


def each[T, R](delivery: Delivery, where: str, items: Iterable[T], translate: Callable[[T], R]) -> list[R]:
    """Translates the items, noting in the delivery why any was left out."""
    kept = []
    for index, item in enumerate(items):
        try:
            kept.append(translate(item))
        except (ValueError, RecursionError) as error:
            delivery.rejected.append(f"{where}[{index}]: {_reason(error)}")
    return kept


def _reason(error: Exception) -> str:
    """The message may quote a long value, and names the field only after it."""
    problem, at, field = str(error).rpartition(" - at `")
    return f"{excerpt(problem, 120)}{at}{excerpt(field)}."


def add_events[T](delivery: Delivery, where: str, items: Iterable[T], translate: Callable[[T], Event]) -> None:
    for event in each(delivery, where, items, translate):
        content = event.content
        for field in content.__struct_fields__ if content.size > MAX_VALUE_BYTES else ():
            value = getattr(content, field)
            if value is not None and len(value) > MAX_VALUE_BYTES:
                setattr(content, field, _cut_attributes(value) if field == "attributes" else _cut(value))
                limit = f"{MAX_VALUE_BYTES // MIB} MiB"
                delivery.warnings.append(f"Span {event.report.span_id}: `{field}` was over {limit} and was cut.")
        delivery.events.append(event)


def _cut(value: bytes) -> bytes:
    """Drops encoded files first, which leaves a conversation readable."""
    value = _BASE64.sub(lambda match: b"[cut by Wakeline: %d bytes of base64]" % len(match[0]), value)
    # Quoting can make text several times longer.
    return value if len(value) <= MAX_VALUE_BYTES else jsontext.encode(_start(value, MAX_VALUE_BYTES // 8))


def _cut_attributes(value: bytes) -> bytes:
    attributes = jsontext.peek(value, _attributes) or {"attributes": Raw(value)}
    size = _ATTRIBUTE_BYTES
    shorter = jsontext.encode(
        {key: _start(bytes(raw), size) if len(raw) > size else raw for key, raw in attributes.items()}
    )
    return shorter if len(shorter) <= MAX_VALUE_BYTES else jsontext.encode({"attributes": _start(value, MIB)})


def _start(value: bytes, size: int) -> str:
    return f"{value[:size].decode(errors='ignore')}… [cut by Wakeline: {len(value) - size:,} more bytes]"
