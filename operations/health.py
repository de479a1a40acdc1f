"""Whether Postgres, Redis, the workers and the scheduler are there."""

from contextlib import suppress

import psycopg
from django.conf import settings
from django.core.cache import cache
from redis import RedisError

HEARTBEAT_EVERY_S = 1
# Long enough to ride out a busy machine, short enough for a probe to notice a death.
HEARTBEAT_LASTS_S = 6


def beat(role: str) -> None:
    with suppress(RedisError):
        cache.set(f"alive:{role}", 1, HEARTBEAT_LASTS_S)


def is_alive(role: str) -> bool:
    return cache.get(f"alive:{role}") is not None


def connect() -> psycopg.Connection:
    """A connection outside the pool, which would wait for a server that is down rather than say so."""
    return psycopg.connect(settings.DATABASE_URL, connect_timeout=3, autocommit=True)


def working_parts() -> dict[str, bool]:
    parts = {"postgres": False, "redis": False}
    with suppress(psycopg.Error), connect() as connection:
        connection.execute("SELECT FROM django_migrations LIMIT 1")
        parts["postgres"] = True
    with suppress(RedisError):
        parts["worker"] = is_alive("worker")
        parts["redis"] = True
    return parts
