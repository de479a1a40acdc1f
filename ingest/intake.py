"""Commits the batches of concurrent requests together, so that many small ones share one flush to disk."""

import asyncio
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

from django.db import close_old_connections

from ingest import inbox
from ingest.inbox import Posting
from ingest.waking import wake
from tenants.db import maintenance

# The least time between two commits. Under load it turns a thousand a second into a hundred.
COMMIT_GAP_S = 0.01
MAX_COMMIT_BYTES = 64_000_000

_database = ThreadPoolExecutor(4, "intake")
_waker = ThreadPoolExecutor(1, "waker")  # apart, so that a Redis that hangs holds up no reply


async def with_database[T](work: Callable[..., T], *arguments: object) -> T:
    def run() -> T:
        try:
            return work(*arguments)
        finally:
            close_old_connections()

    return await asyncio.get_running_loop().run_in_executor(_database, run)


class Intake:
    def __init__(self) -> None:
        self._waiting: list[tuple[Posting, asyncio.Future[None]]] = []
        self._committer: asyncio.Task[None] | None = None
        self._last_commit = 0.0
        self._unwoken: set[int] = set()

    async def store(self, posting: Posting) -> None:
        """Returns once the batch is committed."""
        stored = asyncio.get_running_loop().create_future()
        self._waiting.append((posting, stored))
        if self._committer is None or self._committer.done():
            self._committer = asyncio.create_task(self._commit_waiting())
        await stored

    async def _commit_waiting(self) -> None:
        while self._waiting:
            if (early := self._last_commit + COMMIT_GAP_S - time.monotonic()) > 0:
                await asyncio.sleep(early)
            self._last_commit = time.monotonic()
            taken = self._take()
            try:
                await with_database(_commit, [posting for posting, _ in taken])
                failure = None
            except Exception as error:
                failure = error
            for _, stored in taken:
                if not stored.done():
                    stored.set_exception(failure) if failure else stored.set_result(None)
            self._unwoken.update(posting.project_id for posting, _ in taken)
            _waker.submit(self._wake)

    def _take(self) -> list[tuple[Posting, asyncio.Future[None]]]:
        count = size = 0
        while count < len(self._waiting) and size < MAX_COMMIT_BYTES:
            size += len(self._waiting[count][0].body)
            count += 1
        taken, self._waiting = self._waiting[:count], self._waiting[count:]
        return taken

    def _wake(self) -> None:
        if project_ids := [self._unwoken.pop() for _ in range(len(self._unwoken))]:
            wake("digest", project_ids)


def _commit(postings: list[Posting]) -> None:
    with maintenance():
        inbox.insert(postings)


intake = Intake()
