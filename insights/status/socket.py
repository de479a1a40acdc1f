"""Pushes a thread's status whenever it changes."""

import asyncio
from contextlib import suppress
from functools import cached_property
from typing import Any

import msgspec
from channels.db import database_sync_to_async
from django.http import QueryDict
from rest_framework.exceptions import APIException

from insights.status import relay
from insights.status.reading import StatusQuery, read_status
from insights.status.tokens import access_thread
from tenants.access import secret_from
from tenants.api import checked
from tenants.models import Project
from tenants.sockets import ProjectSocket
from traces.masks import stored_id

# The feed has no replay, so a change made while Redis was away is found by looking again.
LOOK_AGAIN_S = 30


class StatusSocket(ProjectSocket):
    max_open = 3000  # one for each end user who is waiting, and each still has its token checked every two seconds

    @property
    def thread_id(self) -> str:
        return self.scope["url_route"]["kwargs"]["thread_id"]

    @cached_property
    def query(self) -> dict[str, Any]:
        return checked(StatusQuery, QueryDict(self.scope["query_string"]))

    @database_sync_to_async
    def admitted(self) -> Project | None:
        try:
            return access_thread(secret_from(self.headers), self.query.get("token"), self.thread_id)
        except APIException:
            return None

    async def joined(self) -> None:
        self.run_while_open(self._push)

    async def _push(self) -> None:
        read, sent = database_sync_to_async(read_status), None
        stored = await database_sync_to_async(stored_id)(self.project, self.thread_id)
        async with relay.changes(self.project.pk, stored) as changed:
            while True:
                changed.clear()
                now = await read(self.project, self.thread_id, self.query.get("after"), self.query.get("since"))
                if now and (shown := (now.trace_id, now.status, now.name, now.icon)) != sent:
                    sent = shown
                    await self.send(msgspec.json.encode(now).decode())
                with suppress(TimeoutError):
                    async with asyncio.timeout(LOOK_AGAIN_S):
                        await changed.wait()
