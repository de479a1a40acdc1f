"""Whether Postgres, Redis, the workers and the scheduler are there."""

from contextlib import suppress

import psycopg
from django.conf import settings
from django.core.cache import cache
from redis import RedisError

# By queue. Tasks that can take long have a worker of their own, so that they never hold up a live digest.
WORKERS = {"live": "worker", "slow": "slow-worker"}
HEARTBEAT_EVERY_S = 1
# Long enough to ride out a busy machine, short enough for a probe to notice a death.
HEARTBEAT_LASTS_S = 6


def beat(role: str) -> bool:
    """Whether Redis took the heartbeat."""
    try:
        cache.set(f"alive:{role}", 1, HEARTBEAT_LASTS_S)
    except RedisError:
        return False
    return True


def is_alive(role: str) -> bool:
    return cache.get(f"alive:{role}") is not None


def connect() -> psycopg.Connection:
    """A connection outside the pool, which would wait for a server that is down rather than say so."""
    return psycopg.connect(settings.DATABASE_URL, connect_timeout=3, autocommit=True)


def working_parts() -> dict[str, bool]:
    parts = {"postgres": False, "redis": False}
    with suppress(psycopg.Error), connect() as connection:
        parts["postgres"] = True
        parts["migrations"] = connection.execute("SELECT to_regclass('django_migrations')").fetchone() != (None,)
    with suppress(RedisError):
        parts |= {role: is_alive(role) for role in WORKERS.values()}
        parts["redis"] = True
    return parts
