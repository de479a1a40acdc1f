"""Pushes a thread's status whenever it changes."""

from typing import Any

import msgspec
from channels.db import database_sync_to_async
from django.http import QueryDict
from rest_framework.exceptions import APIException

from insights.status.reading import StatusQuery, read_status
from insights.status.tokens import access_thread
from tenants.access import secret_from
from tenants.api import checked
from tenants.models import Project
from tenants.sockets import ProjectSocket
from traces import live
from traces.masks import stored_id


class StatusSocket(ProjectSocket):
    query: dict[str, Any]
    stored_id: str
    shown: tuple[str, ...] | None = None

    @property
    def thread_id(self) -> str:
        return self.scope["url_route"]["kwargs"]["thread_id"]

    @database_sync_to_async
    def admitted(self) -> Project | None:
        headers = {name.decode("latin-1"): value.decode("latin-1") for name, value in self.scope["headers"]}
        try:
            self.query = checked(StatusQuery, QueryDict(self.scope["query_string"]))
            return access_thread(secret_from(headers), self.query.get("token"), self.thread_id)
        except APIException:
            return None

    async def joined(self) -> None:
        self.stored_id = await database_sync_to_async(stored_id)(self.project, self.thread_id)
        await self.subscribe(live.group(self.project.pk))
        await self.push()

    async def frame(self, message: dict[str, Any]) -> None:
        if self.stored_id in message["threads"]:
            await self.push()

    async def push(self) -> None:
        read = database_sync_to_async(read_status)
        now = await read(self.project, self.thread_id, self.query.get("after"), self.query.get("since"))
        if now and (shown := (now.trace_id, now.status, now.name, now.icon)) != self.shown:
            self.shown = shown
            await self.send(msgspec.json.encode(now).decode())
