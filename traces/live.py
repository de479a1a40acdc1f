"""The live feed: tells open pages what to fetch again. It carries no data, so a lost frame loses nothing."""

import asyncio
import os
import threading
from contextlib import suppress
from functools import cache
from typing import Any

import msgspec
from channels.db import database_sync_to_async
from channels.layers import get_channel_layer
from django.db import Error, transaction

from tenants.db import tenant
from tenants.recent import Recent
from tenants.sockets import ProjectSocket
from traces.models import Ledger
from traces.store import Changes

SEND_TIMEOUT_S = 2
CHECK_EVERY_S = 4

_versions: Recent[int] = Recent()


def group(project_id: int) -> str:
    return f"project.{project_id}"


def publish(project_id: int, changes: Changes) -> None:
    """After the caller's commit."""
    if ids := [trace.trace_id.hex for trace in changes.traces] + changes.removed:
        threads = list({trace.thread_id for trace in changes.traces if trace.thread_id})
        _send(project_id, {"type": "traces", "version": changes.version, "traces": ids}, threads)


def announce(project_id: int, topic: str) -> None:
    """Says, after the caller's commit, that something other than traces has changed."""
    _send(project_id, {"type": "changed", "topic": topic}, [])


def _send(project_id: int, frame: dict[str, Any], threads: list[str]) -> None:
    # Encoded once, however many sockets are open. `threads` is for the sockets that follow one thread.
    text = msgspec.json.encode(frame).decode()
    message = {"type": "frame", "text": text, "threads": threads, "version": frame.get("version", 0)}

    def send() -> None:
        sending = get_channel_layer().group_send(group(project_id), message)
        asyncio.run_coroutine_threadsafe(asyncio.wait_for(sending, SEND_TIMEOUT_S), _loop(os.getpid())).result()

    transaction.on_commit(send, robust=True)


@cache
def _loop(process: int) -> asyncio.AbstractEventLoop:
    """The layer keeps a Redis connection for each loop, so a new loop for each frame would reconnect each time."""
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, name="live feed", daemon=True).start()
    return loop


def _stored_version(project_id: int) -> int:
    with tenant(project_id):
        return _versions.put(project_id, Ledger.version_of(project_id))


class Feed(ProjectSocket):
    async def joined(self) -> None:
        self._heard: set[int] = set()
        await self.subscribe(group(self.project.pk))
        version = await database_sync_to_async(_stored_version)(self.project.pk)
        await self.send_json({"type": "ready"})
        self._checking = asyncio.create_task(self._check_for_gaps(version))

    async def disconnect(self, code: int) -> None:
        if hasattr(self, "_checking"):
            self._checking.cancel()

    async def frame(self, message: dict[str, Any]) -> None:
        self._heard.add(message["version"])
        await self.send(message["text"])

    async def _check_for_gaps(self, checked: int) -> None:
        """A frame is lost if Redis is down, or a worker dies just after its commit. The page then starts over."""
        project_id, due = self.project.pk, checked
        while True:
            await asyncio.sleep(CHECK_EVERY_S)
            # Only what had committed by the last check is due, since later frames may be on their way.
            if not self._heard.issuperset(range(checked + 1, due + 1)):
                await self.send_json({"type": "ready"})
            checked = max(checked, due)
            self._heard = {version for version in self._heard if version > checked}
            with suppress(Error):
                due = _versions.get(project_id) or await database_sync_to_async(_stored_version)(project_id)
