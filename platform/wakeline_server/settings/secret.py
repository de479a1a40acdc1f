"""The signing key that the first migration generated."""

from functools import cache

import psycopg


@cache
def stored_secret(database_url: str) -> str:
    """It lives in Postgres so that every host has the same one with no shared disk, and a backup includes it.

    Django's own connections are no use here: the key may first be needed in async code or a failed transaction.
    """
    with psycopg.connect(database_url) as connection:
        [(secret,)] = connection.execute("SELECT secret FROM wakeline_secret").fetchall()
    return secret
