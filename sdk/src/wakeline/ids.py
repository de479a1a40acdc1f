"""Trace and span ids, which are lower-case hex."""

import hashlib
import os
import re


def new_id() -> str:
    return os.urandom(16).hex()  # `random` would repeat itself in a host that seeds it


def digest(*parts: str) -> str:
    """An id that is the same whenever `parts` are."""
    return hashlib.sha256("\0".join(parts).encode(errors="replace")).hexdigest()[:32]


def as_hex(given: object, lengths: tuple[int, ...] = (32,)) -> str:
    """Hex digits or a UUID stand for themselves, and any other id for its digest."""
    bare = str(given).replace("-", "").lower()
    return bare if len(bare) in lengths and re.fullmatch("[0-9a-f]+", bare) else digest(str(given))
