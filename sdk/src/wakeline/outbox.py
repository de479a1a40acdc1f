"""What waits to be sent, within a bound on memory: content goes first, then spans, and token counts last."""

import threading
from collections import deque
from typing import Any

from msgspec import Raw, Struct

# Minutes of a busy process's traffic, while the server is away.
MAX_CONTENT_BYTES = 32 * 2**20
MAX_ITEMS = 20_000
MAX_ESSENTIAL_ITEMS = 50_000
# Small enough that a request takes a moment, and the brake's answers keep coming.
MAX_BATCH_BYTES = 2 * 2**20
MAX_BATCH_ITEMS = 2_000

CONTENT_FIELDS = ("input", "output", "attributes", "error")
CONTENT_DROPPED = Raw(b'"[dropped: the SDK could not send this content]"')
CONTENT_REPLACEMENTS = dict.fromkeys(CONTENT_FIELDS, CONTENT_DROPPED) | {"attributes": Raw(b"{}")}


class Item(Struct, gc=False):
    section: str  # "events", "scores" or "graphs"
    fields: dict[str, Any]
    content_bytes: int

    def without_content(self) -> "Item":
        return Item(self.section, {key: CONTENT_REPLACEMENTS.get(key, value) for key, value in self.fields.items()}, 0)


class Outbox:
    """Any thread adds. The sender alone reads a batch from the front, and removes it once it is settled."""

    def __init__(self) -> None:
        # Re-entrant, because the garbage collector may close a generator, and so its span, in the middle of `add`.
        self._lock = threading.RLock()
        self._items: deque[Item] = deque()
        self._batch: list[Item] = []
        self._content_bytes = 0
        self.added = 0
        self.settled = 0
        self.dropped = 0  # items that were lost or that lost their content, ever

    def __len__(self) -> int:
        return self.added - self.settled

    def add(self, section: str, fields: dict[str, Any], essential: bool) -> None:
        size = 0
        for name in CONTENT_FIELDS:
            if name in fields:
                size += len(fields[name])
        item = Item(section, fields, size)
        with self._lock:
            if self.added - self.settled >= (MAX_ESSENTIAL_ITEMS if essential else MAX_ITEMS):
                self.dropped += 1
                return
            if size and self._content_bytes + size > MAX_CONTENT_BYTES:
                self.dropped += 1
                item = item.without_content()
            self._content_bytes += item.content_bytes
            self.added += 1
            self._items.append(item)

    def batch(self) -> list[Item]:
        """The oldest items: those of the last batch, if it isn't settled, and more as far as they fit."""
        size = sum(item.content_bytes for item in self._batch)
        while self._items and len(self._batch) < MAX_BATCH_ITEMS:
            size += self._items[0].content_bytes
            if self._batch and size > MAX_BATCH_BYTES:
                break
            self._batch.append(self._items.popleft())
        return list(self._batch)

    def settle(self, count: int, *, dropped: int = 0) -> None:
        done, self._batch = self._batch[:count], self._batch[count:]
        size = sum(item.content_bytes for item in done)
        with self._lock:
            self._content_bytes -= size
            self.settled += count
            self.dropped += dropped


def sections(items: list[Item]) -> dict[str, Any]:
    """The lists of a request's body. A span that both starts and ends among `items` becomes one event."""
    body: dict[str, list[dict[str, Any]]] = {}
    events: dict[tuple[str, str], dict[str, Any]] = {}
    for item in items:
        fields = item.fields
        if item.section == "events":
            key = fields["trace_id"], fields["span_id"]
            events[key] = events[key] | fields if key in events else fields
        else:
            body.setdefault(item.section, []).append(fields)
    return {**body, "events": list(events.values())}
