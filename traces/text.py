"""Makes clients' text safe to keep in a Postgres column."""

import re
import zlib

# Names and ids are index keys, and Postgres allows a key 2,700 bytes: three of these fit even at four bytes a letter.
MAX_LABEL = 200
MAX_EXCERPT = 240

_UNSTORABLE = re.compile("[\x00\ud800-\udfff]")


def storable(text: str) -> str:
    return text if text.isprintable() else _UNSTORABLE.sub("\ufffd", text)


def checksum(data: bytes) -> int:
    """A stable 63-bit number; two checksums, because one collides within a 100,000-step run."""
    return (zlib.crc32(data) << 31) ^ zlib.adler32(data)


def fingerprint(text: str) -> int:
    return checksum(text.encode(errors="replace"))


def label(text: str) -> str:
    """A name or id. A long one ends in a hash of the whole, so that two of them stay apart."""
    if len(text) <= MAX_LABEL:
        return text if text.isprintable() else storable(text)
    text = storable(text)
    return f"{text[: MAX_LABEL - 17]}…{fingerprint(text):016x}"


def excerpt(text: str, length: int = MAX_EXCERPT) -> str:
    """The start of a text, on one line."""
    start = text[: length * 4].strip()
    if "  " in start or not start.isprintable():
        start = storable(" ".join(start.split()))
    return start if len(start) <= length else start[: length - 1] + "…"
