"""Turns the operator's URLs into Django's settings. No message repeats a URL, which may hold a password."""

from ipaddress import IPv4Network, IPv6Network, ip_network
from typing import Any
from urllib.parse import SplitResult, parse_qs, unquote, urlsplit

import psycopg
from psycopg.conninfo import conninfo_to_dict
from psycopg_pool import ConnectionPool

from wakeline_server import environment
from wakeline_server.errors import SetupError

CONNECT_TIMEOUT_S = 5
SMTP_PORTS = {"smtp": 25, "smtp+starttls": 587, "smtps": 465}


def split(name: str, url: str, schemes: list[str], example: str) -> SplitResult:
    try:
        parts = urlsplit(url)
        valid = parts.scheme in schemes and parts.port != 0 and bool(parts.hostname or parts.scheme == "unix")
    except ValueError:
        valid = False
    if not valid:
        raise SetupError(f"WAKELINE_{name} must look like {example}, with special characters percent-encoded.")
    return parts


def base_url(url: str) -> SplitResult:
    parts = split("BASE_URL", url.rstrip("/"), ["http", "https"], "https://wakeline.example.com")
    if parts.path or parts.query or parts.fragment or parts.username:
        raise SetupError("WAKELINE_BASE_URL takes only a scheme, a host and a port: Wakeline is served at the root.")
    # Browsers write an origin in lower case and leave out the scheme's own port.
    return parts._replace(netloc=parts.netloc.lower().removesuffix(":443" if parts.scheme == "https" else ":80"))


def redis_url(url: str) -> str:
    split("REDIS_URL", url, ["redis", "rediss", "unix"], "redis://host:6379/0")
    return url


def broker_url(url: str) -> str:
    """Celery spells a Unix socket and its database number in its own way."""
    parts = urlsplit(url)
    if parts.scheme != "unix":
        return url
    return f"redis+socket://{parts.netloc}{parts.path}?virtual_host={parse_qs(parts.query).get('db', ['0'])[0]}"


def database(url: str, pool_size: int) -> dict[str, Any]:
    try:
        options = conninfo_to_dict(url)
        name = options.pop("dbname")
        # An unescaped @ or / in a password moves part of it into the host or the name, which errors would then show.
        valid = "@" not in f"{options.get('host')}{options.get('port')}{name}"
    except psycopg.ProgrammingError, KeyError:
        valid = False
    if not valid:
        raise SetupError(
            "WAKELINE_DATABASE_URL must look like postgresql://user:password@host:5432/database, "
            "with special characters percent-encoded."
        )
    return {
        "ENGINE": "wakeline_server.database",
        "NAME": name,
        **{key.upper(): options.pop(key, "") for key in ("user", "password", "host", "port")},
        # A named cursor outlives its transaction, which PgBouncer's transaction mode can't follow.
        "DISABLE_SERVER_SIDE_CURSORS": True,
        "OPTIONS": {
            "application_name": "wakeline",
            "connect_timeout": CONNECT_TIMEOUT_S,
            # A server that vanishes, as in a failover, is noticed in half a minute rather than two hours.
            "keepalives_idle": 15,
            "keepalives_interval": 5,
            "tcp_user_timeout": 30_000,
            **options,
            "pool": {
                "min_size": 1,
                "max_size": pool_size,
                "timeout": 10,
                "max_idle": 60,
                # The pause between attempts doubles until this time is up, and then the pool stops trying, even with
                # requests waiting. `check` starts it over, so a server that is back is found within two seconds.
                "reconnect_timeout": 3,
                "reconnect_failed": ConnectionPool.check,
            },
        },
    }


def mail(url: str) -> dict[str, Any]:
    parts = split("EMAIL_URL", url, list(SMTP_PORTS), "smtp://user:password@host:587")
    port = parts.port or SMTP_PORTS[parts.scheme]
    implicit_tls = parts.scheme == "smtps" or port == SMTP_PORTS["smtps"]
    # A password never crosses a network in the clear.
    sends_password = bool(parts.password) and parts.hostname not in ("localhost", "127.0.0.1", "::1")
    return {
        "host": parts.hostname,
        "port": port,
        "username": unquote(parts.username or ""),
        "password": unquote(parts.password or ""),
        "use_ssl": implicit_tls,
        "use_tls": not implicit_tls and (parts.scheme == "smtp+starttls" or sends_password),
    }


def networks(name: str) -> list[IPv4Network | IPv6Network]:
    try:
        return [ip_network(each, strict=False) for each in environment.listed(name)]
    except ValueError as error:
        raise SetupError(f"WAKELINE_{name} must list networks such as 10.0.0.0/8: {error}.") from None
