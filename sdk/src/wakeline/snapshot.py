"""Copies any value as JSON data, as it is now, with bounded work and without running or consuming it."""

import base64
import dataclasses
import datetime
import decimal
import enum
import functools
import math
import pathlib
import re
import uuid
from collections import deque
from collections.abc import Iterable, Iterator, Mapping
from itertools import islice
from typing import Any

import msgspec

# Well above a full context window with a few images, and below what the server takes in one request.
MAX_VALUE_CHARS = 6_000_000
MAX_TEXT_CHARS = 4_000_000
# These keep the copy of a huge or self-repeating structure to some tens of milliseconds.
MAX_ITEMS = 100_000
MAX_DEPTH = 48
MAX_REPR_CHARS = 2_000
MAX_CACHED_MESSAGES = 2_000

# By a message's id(): a copy of its fields, to tell whether it has changed, its JSON and the length of that.
MessageCache = dict[int, tuple[dict[str, Any], msgspec.Raw, int]]

_AS_TEXT = (decimal.Decimal, uuid.UUID, pathlib.PurePath, datetime.timedelta, complex)
_NOT_FINITE = {"nan": "NaN", "inf": "Infinity", "-inf": "-Infinity"}
_SURROGATE = re.compile("[\ud800-\udfff]")
_encode = msgspec.json.Encoder().encode


def dumps(data: Any) -> bytes:
    try:
        return _encode(data)
    except UnicodeEncodeError:
        return _encode(_without_surrogates(data))


def _without_surrogates(data: Any) -> Any:
    if isinstance(data, str):
        return _SURROGATE.sub("\ufffd", data)
    if isinstance(data, dict):
        return {_without_surrogates(key): _without_surrogates(item) for key, item in data.items()}
    return [_without_surrogates(item) for item in data] if isinstance(data, (list, tuple)) else data


def _from(value: Any, package: str, name: str) -> bool:
    """An isinstance() that needs no import of an optional package."""
    kind: type = type(value)
    return (package, name) in _ancestry(kind)


@functools.lru_cache(maxsize=1024)
def _ancestry(kind: type) -> set[tuple[str, str]]:
    return {(base.__module__.partition(".")[0], base.__name__) for base in kind.__mro__}


class Snapshot:
    """One copy. Each step of an agent repeats the history so far, so `messages` keeps those already encoded."""

    __slots__ = ("_chars", "_inside", "_items", "_messages")

    def __init__(self, messages: MessageCache | None = None) -> None:
        self._messages = messages
        self._chars = MAX_VALUE_CHARS
        self._items = MAX_ITEMS
        self._inside: set[int] = set()

    def take(self, value: Any) -> Any:
        kind = type(value)
        if kind is str:
            self._chars -= len(value)
            return value if self._chars >= 0 and len(value) <= MAX_TEXT_CHARS else self._cut(value)
        if value is None or kind is bool:
            return value
        if kind is int:
            return value if value.bit_length() < 4_000 else f"[an integer of {value.bit_length():,} bits]"
        if kind is float:
            return value if math.isfinite(value) else _NOT_FINITE[repr(value)]
        if (kind is dict or kind is list) and not value:
            return kind()
        identity = id(value)
        try:
            if identity in self._inside:
                return "[circular reference]"
            if len(self._inside) >= MAX_DEPTH:
                return "[cut: nested too deeply]"
            self._inside.add(identity)
            try:
                if kind is dict:
                    return self._mapping(value)
                return self._sequence(value) if kind is list else self._object(value)
            finally:
                self._inside.discard(identity)
        except Exception:  # any method of the host's objects may raise
            return f"[unreadable {kind.__name__}]"

    def _cut(self, text: str) -> str:
        self._chars += len(text)
        # Short texts, such as roles and ids, stay whole even when a long one has used up the room.
        kept = text[: max(min(self._chars, MAX_TEXT_CHARS), 200)]
        self._chars -= len(kept)
        return kept if len(kept) == len(text) else f"{kept}[cut: {len(text) - len(kept):,} more characters]"

    def _room_for(self, count: int) -> int:
        allowed = count if count < self._items else self._items
        self._items -= allowed
        return allowed

    def _sequence(self, items: Any) -> list[Any]:
        count = len(items)
        # Half of the room at most, so that the items' own parts and what follows them get some too.
        allowed = self._room_for(count if count < 100 else min(count, self._items // 2))
        kept = list(islice(items, allowed))
        if self._messages and kept and _from(kept[0], "langchain_core", "BaseMessage"):
            copy = self._history(kept, self._messages)
        else:
            copy = [self.take(item) for item in kept]
        if allowed < count:
            copy.append(f"[cut: {count - allowed:,} more items]")
        return copy

    def _history(self, items: list[Any], known: MessageCache) -> list[Any]:
        """Gives each message that hasn't changed since it was encoded the same JSON again."""
        copy = []
        for item in items:
            try:
                fields, encoded, size = known[id(item)]
                unchanged = size <= self._chars and item.__dict__ == fields
            except Exception:  # a new message, or an artifact such as an array, whose == gives no plain answer
                unchanged = False
            if unchanged:
                self._chars -= size
            copy.append(encoded if unchanged else self.take(item))
        return copy

    def _mapping(self, mapping: Mapping[Any, Any]) -> dict[str, Any]:
        count = len(mapping)
        allowed = self._room_for(count)
        copy = {}
        for key, item in list(islice(mapping.items(), allowed)):
            name = key if type(key) is str and len(key) < 200 else self._key(key)
            copy[name] = None if item is None else self.take(item)
        if allowed < count:
            copy["[cut]"] = f"{count - allowed:,} more keys"
        return copy

    def _key(self, key: Any) -> str:
        copy = self.take(key)
        return copy if isinstance(copy, str) else dumps(copy).decode()

    def _fields(self, value: Any, names: Iterable[str]) -> dict[str, Any]:
        return self._mapping({name: getattr(value, name, None) for name in names})

    def _object(self, value: Any) -> Any:
        if _from(value, "langchain_core", "BaseMessage"):
            return self._message(value)
        if isinstance(value, enum.Enum):
            return self.take(value.value)
        if isinstance(value, Mapping):
            return self._mapping(value)
        if isinstance(value, (list, tuple, set, frozenset, deque)):
            return self._fields(value, value._fields) if hasattr(value, "_fields") else self._sequence(value)
        if isinstance(value, (bytes, bytearray, memoryview)):
            return self._bytes(value)
        for scalar in (str, int, float):
            if isinstance(value, scalar):
                return self.take(scalar(value))
        if isinstance(value, (datetime.date, datetime.time)):
            return value.isoformat()
        if isinstance(value, _AS_TEXT):
            return str(value)
        if isinstance(value, Iterator):
            return f"[{type(value).__name__}, not read]"
        return self._record(value)

    def _record(self, value: Any) -> Any:
        if _from(value, "langgraph", "Command"):
            parts = {name: getattr(value, name) for name in ("graph", "update", "resume", "goto")}
            return self._mapping({name: part for name, part in parts.items() if part is not None and part != ()})
        if _from(value, "langgraph", "Send"):
            return self._fields(value, ("node", "arg"))
        # Fields that a class keeps out of its repr are often secrets.
        if _from(value, "pydantic", "BaseModel"):
            fields = getattr(type(value), "model_fields", {})
            return self._fields(value, [name for name in vars(value) if name not in fields or fields[name].repr])
        if dataclasses.is_dataclass(value) and not isinstance(value, type):
            return self._fields(value, [field.name for field in dataclasses.fields(value) if field.repr])
        if _from(value, "numpy", "generic") or (_from(value, "numpy", "ndarray") and value.size <= self._items):
            return self.take(value.tolist())
        text = repr(value)
        return self.take(text if len(text) <= MAX_REPR_CHARS else f"{text[:MAX_REPR_CHARS]}[cut]")

    def _bytes(self, data: bytes | bytearray | memoryview) -> Any:
        if len(data) > MAX_TEXT_CHARS // 2:
            return f"[cut: {len(data):,} bytes]"
        try:
            return self.take(str(data, "utf-8"))
        except UnicodeDecodeError:
            return self.take("base64:" + base64.b64encode(data).decode())

    def _message(self, message: Any) -> Any:
        fields = self._mapping(vars(message))
        # The provider's metadata is on the model call's span, and would only repeat in every later one.
        shown = {name: item for name, item in fields.items() if item and name != "response_metadata"}
        shown["content"] = fields.get("content", "")
        if shown.get("status") == "success":
            del shown["status"]
        if self._messages is None:
            return shown
        if len(self._messages) >= MAX_CACHED_MESSAGES:
            self._messages.clear()
        encoded = msgspec.Raw(dumps(shown))
        self._messages[id(message)] = (fields, encoded, len(encoded))
        return encoded
