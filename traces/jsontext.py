"""JSON as clients really write it: with NaN, NULs, halves of surrogate pairs and bytes that aren't UTF-8."""

import re
from decimal import Decimal
from typing import Any

import msgspec
from msgspec.json import Decoder

encode = msgspec.json.Encoder(decimal_format="number").encode

_ESCAPE = re.compile(r"\\(?:u[dD][89abAB]..\\u[dD][c-fC-F]..|(u[dD][89a-fA-F][0-9a-fA-F]{2})|\\)")
# Each match runs on to the next bare NaN or Infinity, stepping over strings, so there are few matches.
_UP_TO_CONSTANT = re.compile(r'((?:"(?:[^"\\]++|\\.?)*+"?|[^"NI-]++|(?!NaN|-?Infinity).)*+)(NaN|-?Infinity)?', re.S)


def decoder[T](shape: type[T]) -> Decoder[T]:
    """Untyped fractions are read as decimals, which keep all their digits."""
    return Decoder(shape, float_hook=Decimal)


_anything: Decoder[Any] = Decoder(float_hook=Decimal)


def decode[T](text: bytes | str | msgspec.Raw, shape: Decoder[T]) -> T:
    """Raises ValueError, which names the field."""
    try:
        try:
            return shape.decode(text)
        except msgspec.ValidationError:
            raise
        except ValueError:
            return shape.decode(_mend(text if isinstance(text, str) else str(text, "utf-8-sig", "replace")))
    except RecursionError:
        raise ValueError("JSON is nested too deeply") from None
    except ArithmeticError:
        raise ValueError("JSON holds a number that is out of range") from None


def parsed(value: Any) -> Any:
    """What JSON text stands for. Other text, and anything that isn't text, stands for itself."""
    if not isinstance(value, (str, bytes)):
        return value
    try:
        return decode(value, _anything)
    except ValueError:
        return value if isinstance(value, str) else value.decode(errors="replace")


def peek[T](text: bytes | str | None, shape: Decoder[T]) -> T | None:
    """The fields of `shape`, skipping the rest unread; None if the text is something else."""
    try:
        return decode(text, shape) if text else None
    except ValueError:
        return None


def _mend(text: str) -> str:
    text = text.replace("\0", "\ufffd")
    if "\\ud" in text or "\\uD" in text:
        text = _ESCAPE.sub(lambda match: "\\ufffd" if match[1] else match[0], text)
    if "NaN" in text or "Infinity" in text:
        text = _UP_TO_CONSTANT.sub(lambda match: f'{match[1]}"{match[2]}"' if match[2] else match[0], text)
    return text
