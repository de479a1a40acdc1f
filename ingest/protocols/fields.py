"""Ids and times. A bad one raises ValueError, naming its field."""

import hashlib
import re
from datetime import UTC, datetime, timedelta

from ingest.protocols.limits import MAX_TIME_US

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MICROSECOND = timedelta(microseconds=1)
_is_hex = re.compile("0*+[0-9a-f]+").fullmatch  # and not all zero


def hex_id(text: str | None, field: str, lengths: tuple[int, ...] = (32,)) -> str:
    """Takes a UUID too."""
    if text and len(text) in lengths and _is_hex(text):
        return text
    digits = (text or "").replace("-", "").lower()
    if len(digits) not in lengths or not _is_hex(digits):
        raise ValueError(f"`{field}` must be {' or '.join(map(str, lengths))} hex digits, not all zero")
    return digits


def binary_id(data: bytes, field: str, size: int) -> str:
    return data.hex() if len(data) == size and any(data) else hex_id(data.hex(), field, (2 * size,))


def derived_id(data: bytes, length: int = 32) -> str:
    return hashlib.sha256(data).hexdigest()[:length]


def time_us(value: str | float, field: str, unit_us: int = 1) -> int:
    """ISO 8601, in UTC unless it says otherwise, or a number of units since the epoch."""
    if isinstance(value, str):
        try:
            moment = datetime.fromisoformat(value)
        except ValueError:
            raise ValueError(f"`{field}` is not an ISO 8601 time") from None
        micros: float = ((moment if moment.tzinfo else moment.replace(tzinfo=UTC)) - _EPOCH) // _MICROSECOND
    else:
        micros = value * unit_us
    if not 0 <= micros <= MAX_TIME_US:
        raise ValueError(f"`{field}` is not between 1970 and 2100")
    return round(micros)
