"""The live feed: tells open pages what to fetch again. It carries no data, so a lost frame loses nothing."""

import asyncio
import os
import threading
from functools import cache
from typing import Any

import msgspec
from channels.layers import get_channel_layer
from django.db import transaction

from tenants.sockets import ProjectSocket
from traces.store import Changes

SEND_TIMEOUT_S = 2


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
    message = {"type": "frame", "text": msgspec.json.encode(frame).decode(), "threads": threads}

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


class Feed(ProjectSocket):
    async def joined(self) -> None:
        await self.subscribe(group(self.project.pk))
        await self.send_json({"type": "ready"})

    async def frame(self, message: dict[str, Any]) -> None:
        await self.send(message["text"])
