"""Wakes the workers. Redis only keeps one task per project in the queue: if it forgets, the sweep wakes them again."""

import logging
from collections.abc import Iterable
from functools import cache
from typing import Literal

import redis
from celery import current_app
from django.conf import settings
from kombu.exceptions import OperationalError

logger = logging.getLogger(__name__)

Stage = Literal["digest", "follow_up"]

# A task that was lost, or whose worker was killed, is sent again after this.
CLAIM_S = 5


@cache
def client() -> redis.Redis:
    return redis.Redis.from_url(settings.REDIS_URL, **settings.REDIS_TIMEOUTS)


def wake(stage: Stage, project_ids: Iterable[int]) -> None:
    """Never raises: the work is safe in Postgres either way."""
    project_ids = list(project_ids)
    try:
        pipeline = client().pipeline(transaction=False)
        for project_id in project_ids:
            pipeline.set(f"wakeline:{stage}:{project_id}", 1, nx=True, ex=CLAIM_S)
            pipeline.pttl(f"wakeline:{stage}:{project_id}:resting")
        replies = pipeline.execute()
        for project_id, claimed, rest_ms in zip(project_ids, replies[::2], replies[1::2], strict=True):
            if claimed:
                current_app.send_task(f"ingest.tasks.{stage}", [project_id], countdown=max(rest_ms, 0) / 1000 or None)
    except (redis.RedisError, OperationalError) as error:
        logger.warning("Can't wake the workers: %s", error)


def release(stage: Stage, project_id: int, rest_s: float) -> None:
    """Lets the next task be sent. A rest first lets small batches gather, since each round has a fixed cost."""
    pipeline = client().pipeline(transaction=False)
    if rest_s:
        pipeline.set(f"wakeline:{stage}:{project_id}:resting", 1, px=int(rest_s * 1000))
    pipeline.delete(f"wakeline:{stage}:{project_id}")
    pipeline.execute()
