"""What one call of `init` sets up."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NamedTuple

from msgspec import Raw

from wakeline.brake import Brake
from wakeline.errors import Contained
from wakeline.outcomes import CANCELLED
from wakeline.sender import Sender
from wakeline.snapshot import MessageCache, Snapshot, dumps
from wakeline.transport import Address, Transport

if TYPE_CHECKING:
    from wakeline.watching import Watch

MASK_FAILED = "[left out: the mask raised an error]"


class Settings(NamedTuple):
    address: Address
    service: str
    mask: Callable[[Any], Any] | None


class Client:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.brake = Brake()
        self.sender = Sender(Transport(settings.address), settings.service, self.brake)
        self.inherited = False  # this is a forked child's copy of its parent's client
        self._declared: set[tuple[str, str]] = set()
        self._masking = Contained("calling the mask")

    def successor(self) -> Client:
        self.inherited = True
        return Client(self.settings)

    def close(self) -> None:
        for run in self.brake.runs.copy():
            for span in reversed(list(run.open)):
                span.end_as(CANCELLED)
        self.sender.close()

    def plain(self, value: Any) -> Any:
        """A copy of `value` as JSON data, masked."""
        copy = Snapshot().take(value)
        if self.settings.mask is None:
            return copy
        with self._masking:
            return Snapshot().take(self.settings.mask(copy))
        return MASK_FAILED

    def content(self, value: Any, messages: MessageCache | None = None) -> Raw:
        """`value` as it is now, masked and encoded."""
        return Raw(dumps(self.plain(value) if self.settings.mask else Snapshot(messages).take(value)))

    def attributes(self, values: dict[str, Any]) -> Raw:
        """Like `content`, but an object whatever the mask returns."""
        masked = self.plain(values)
        return Raw(dumps(masked if isinstance(masked, dict) else {}))

    def copy(self, value: Any) -> tuple[Any, int]:
        """A copy to put in later content, which is when it is masked, and its size in bytes."""
        copy = Snapshot().take(value)
        return copy, len(dumps(copy))

    def send(self, event: dict[str, Any], *, essential: bool) -> None:
        if not self.inherited:
            self.sender.add("events", event, essential=essential)

    def declare(self, watch: Watch, agent: str) -> None:
        if (watch.key, agent) not in self._declared:
            self._declared.add((watch.key, agent))
            self.sender.add("graphs", watch.declaration(agent), essential=True)
