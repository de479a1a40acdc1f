"""Remembers access decisions for a moment, so that a busy key or page costs no query."""

from collections.abc import Hashable
from time import monotonic

# Sockets check again at the same interval, so a revocation reaches every process within twice this.
TRUST_S = 2.0
MAX_ENTRIES = 10_000  # far more keys and people than are active within TRUST_S


class Recent[T]:
    def __init__(self) -> None:
        self._entries: dict[Hashable, tuple[float, T]] = {}

    def get(self, key: Hashable) -> T | None:
        entry = self._entries.get(key)
        return entry[1] if entry and entry[0] > monotonic() else None

    def put(self, key: Hashable, value: T) -> T:
        if len(self._entries) >= MAX_ENTRIES:
            self.clear()
        self._entries[key] = (monotonic() + TRUST_S, value)
        return value

    def clear(self) -> None:
        self._entries.clear()
