"""Wakes the sockets of the threads that changed.

A project can have a socket for each of its end users. So a process listens to its live feed once, where a subscription
for each socket would decode every frame thousands of times.
"""

import asyncio
from collections import defaultdict
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from channels.layers import get_channel_layer

from traces import live

_listeners: dict[int, asyncio.Task[None]] = {}
_waiting: dict[tuple[int, str], set[asyncio.Event]] = defaultdict(set)
_subscribing = asyncio.Lock()


@asynccontextmanager
async def changes(project_id: int, thread_id: str) -> AsyncIterator[asyncio.Event]:
    """An event that is set whenever one of the thread's runs changes."""
    async with _subscribing:
        if project_id not in _listeners or _listeners[project_id].done():
            layer = get_channel_layer()
            channel = await layer.new_channel("relay.")
            await layer.group_add(live.group(project_id), channel)
            _listeners[project_id] = asyncio.create_task(_listen(project_id, channel))
    key, changed = (project_id, thread_id), asyncio.Event()
    _waiting[key].add(changed)
    try:
        yield changed
    finally:
        _waiting[key].remove(changed)
        if not _waiting[key]:
            del _waiting[key]


async def _listen(project_id: int, channel: str) -> None:
    layer = get_channel_layer()
    while True:
        for thread_id in (await layer.receive(channel))["threads"]:
            for changed in _waiting.get((project_id, thread_id), ()):
                changed.set()
