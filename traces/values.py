"""Turns stored content, which is whatever a client sent, into valid JSON with real characters and whole numbers."""

import json
import re
from typing import Any

import msgspec

from traces.text import storable

_ESCAPES = re.compile(r"\\\\|(?:\\u(?!00[0-7])[0-9a-fA-F]{4})+")
_checker = msgspec.json.Decoder(msgspec.Raw)


def as_json(stored: bytes | None) -> msgspec.Raw | None:
    """For a response or an export: numbers keep their digits."""
    if stored is None:
        return None
    if b"\\u" not in stored:
        try:
            return _checker.decode(stored.decode())
        except (ValueError, RecursionError):
            pass
    return msgspec.Raw(msgspec.json.encode(_read(stored, number=msgspec.Raw)))


def parse(stored: bytes | None) -> Any:
    """As Python values, for code that looks inside."""
    return None if stored is None else _read(stored, number=None)


def _read(stored: bytes, number: Any) -> Any:
    text = stored.decode(errors="replace")
    try:
        return _mend(json.loads(text, strict=False, parse_constant=str, parse_float=number, parse_int=number))
    except (ValueError, RecursionError):
        return storable(unescape(text))


def _mend(value: Any) -> Any:
    if isinstance(value, str):
        # Tool results are often JSON inside a string, where the same text can be written without escapes.
        return storable(unescape(value) if value.startswith(("{", "[")) else value)
    if isinstance(value, dict):
        return {storable(key): _mend(item) for key, item in value.items()}
    return [_mend(item) for item in value] if isinstance(value, list) else value


def unescape(text: str) -> str:
    """Replaces JSON's escapes of letters beyond ASCII."""
    if "\\u" not in text:
        return text
    return _ESCAPES.sub(lambda found: found[0] if found[0] == "\\\\" else json.loads(f'"{found[0]}"'), text)
