"""Turns stored content, which is whatever a client sent, into valid JSON with real characters and whole numbers."""

import json
import re
from typing import Any

import msgspec

from traces import jsontext
from traces.text import storable

_ESCAPES = re.compile(r"\\\\|(?:\\u(?!00[0-7])[0-9a-fA-F]{4})+")
_ANY_ESCAPE = re.compile(rb"\\u")
_checker = msgspec.json.Decoder(msgspec.Raw)
_exact: msgspec.json.Decoder[Any] = msgspec.json.Decoder(float_hook=msgspec.Raw)
_plain: msgspec.json.Decoder[Any] = msgspec.json.Decoder(float_hook=float)


def as_json(stored: bytes | None) -> msgspec.Raw | None:
    """For a response or an export: numbers keep their digits."""
    if stored is None:
        return None
    if b"\\" not in stored or not _ANY_ESCAPE.search(stored):  # each is far quicker than looking for both bytes
        try:
            return _checker.decode(stored if stored.isascii() else stored.decode())
        except ValueError, RecursionError:
            pass
    return msgspec.Raw(msgspec.json.encode(parse(stored, exact=True)))


def parse(stored: bytes | None, *, exact: bool = False) -> Any:
    """As Python values. With `exact`, fractions stay as written: they can be encoded again, but not computed with."""
    if stored is None:
        return None
    try:
        return _mend(jsontext.decode(stored, _exact if exact else _plain))
    except ValueError, RecursionError:
        return storable(unescape(stored.decode(errors="replace")))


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
