"""The base of every websocket."""

import asyncio
from collections import Counter
from collections.abc import Awaitable, Callable
from typing import Any
from urllib.parse import urlsplit

from channels.consumer import get_handler_name
from channels.db import database_sync_to_async
from channels.generic.websocket import AsyncJsonWebsocketConsumer
from django.conf import settings
from django.contrib.sessions.backends.db import SessionStore
from django.http import parse_cookie
from rest_framework.exceptions import APIException

from tenants.access import Actor, access_project, key_for, secret_from, user_of
from tenants.models import Project
from tenants.recent import TRUST_S

ACCESS_ENDED = 4403
TRY_AGAIN = 1013

_open: Counter[tuple[type, int]] = Counter()


class ProjectSocket(AsyncJsonWebsocketConsumer):
    """Admits a login or a `read` key, and keeps checking. It needs no middleware, only `org` and `project` in its URL.

    Subclasses implement `joined`; groups entered through `subscribe` are left when the socket closes.
    """

    max_open = 1000  # for each project in one process: each is checked every two seconds, and gets every frame
    project: Project
    groups: list[str]
    _tasks: tuple[asyncio.Task[None], ...] = ()

    @property
    def headers(self) -> dict[str, str]:
        return {name.decode("latin-1"): value.decode("latin-1") for name, value in self.scope["headers"]}

    async def joined(self) -> None:
        """Called once the socket is accepted."""

    async def subscribe(self, group: str) -> None:
        self.groups = [*self.groups, group]
        await self.channel_layer.group_add(group, self.channel_name)

    def run_while_open(self, work: Callable[[], Awaitable[None]]) -> None:
        """If the work fails the socket closes, rather than stay open unchecked or with no news to come."""

        async def guarded() -> None:
            try:
                await work()
            except Exception:
                await self.close(TRY_AGAIN)
                raise

        self._tasks = (*self._tasks, asyncio.create_task(guarded()))

    async def dispatch(self, message: dict[str, Any]) -> None:
        """Without Channels' trip to a thread for each message, which closes connections that we never leave open."""
        await getattr(self, get_handler_name(message))(message)

    async def connect(self) -> None:
        project = await self.admitted()
        if project is None:
            await self.close()
            return
        self.project = project
        await self.accept()
        if _open[type(self), project.pk] >= self.max_open:
            await self.close(TRY_AGAIN, f"This project has its limit of {self.max_open:,} sockets open.")
            return
        _open[type(self), project.pk] += 1
        self.run_while_open(self._close_when_revoked)
        await self.joined()

    async def receive(self, text_data: str | None = None, bytes_data: bytes | None = None, **kwargs: Any) -> None:
        """Clients have nothing to say."""

    async def __call__(self, scope: Any, receive: Any, send: Any) -> None:
        try:
            await super().__call__(scope, receive, send)
        finally:
            for task in self._tasks:
                task.cancel()
            if self._tasks:  # it was admitted and counted
                _open[type(self), self.project.pk] -= 1

    async def _close_when_revoked(self) -> None:
        await asyncio.sleep(TRUST_S)
        while await self.admitted():
            await asyncio.sleep(TRUST_S)
        await self.close(ACCESS_ENDED)

    @database_sync_to_async
    def admitted(self) -> Project | None:
        names = self.scope["url_route"]["kwargs"]
        try:
            return access_project(self._actor(), names["org"], names["project"], "read")
        except APIException:
            return None

    def _actor(self) -> Actor | None:
        headers = self.headers
        if (secret := secret_from(headers)) and (grant := key_for(secret)):
            return grant
        # A browser attaches the cookie for any site's page, so a login counts only from one of ours.
        origin = headers.get("origin", "").partition("://")[2]
        if origin not in (headers.get("host"), urlsplit(settings.BASE_URL).netloc):
            return None
        session = SessionStore(parse_cookie(headers.get("cookie", "")).get(settings.SESSION_COOKIE_NAME))
        return user_of(session)
