"""`wakeline doctor`: one line for each thing that can be wrong with an installation."""

import shutil
from collections.abc import Callable

from django.conf import settings
from django.core import mail
from django.db import connection
from django.db.migrations.loader import MigrationLoader
from django.template.defaultfilters import filesizeformat

from ingest import waking
from operations import health
from tenants.db import ProtectRows
from wakeline_server.database import schema
from wakeline_server.database.base import BYPASSES_ROW_SECURITY
from wakeline_server.errors import SetupError

# Postgres's write-ahead log alone can grow by this much between checkpoints.
MIN_FREE_BYTES = 2 * 1024**3


class Off(Exception):
    """An optional part is not set up."""


def examine(only: tuple[str, ...]) -> list[tuple[str, str, str]]:
    """Each check's name, its state (ok, off or FAIL) and a sentence."""
    checks: dict[str, Callable[[], str]] = {
        "database": _database,
        "row security": _row_security,
        "redis": _redis,
        "workers": lambda: _running(*health.WORKERS.values()),
        "scheduler": lambda: _running("scheduler"),
        "mail": _mail,
        "disk": _disk,
    }
    if unknown := set(only) - set(checks):
        raise SetupError(f"There is no check called {min(unknown)!r}. Choose from: {', '.join(checks)}.")
    results = []
    for name in only or checks:
        try:
            results.append((name, "ok", checks[name]()))
        except Off as note:
            results.append((name, "off", str(note)))
        except Exception as error:  # one broken part must not hide the others
            results.append((name, "FAIL", str(error).partition("\n")[0] or type(error).__name__))
    return results


def _database() -> str:
    with schema.connect() as direct:
        [(version, size, durable)] = direct.execute(
            "SELECT current_setting('server_version'), pg_database_size(current_database()),"
            " current_setting('fsync') = 'on' AND current_setting('synchronous_commit') <> 'off'"
        ).fetchall()
    if pending := schema.pending():
        raise SetupError(f"{len(pending)} migrations are not applied. Run: wakeline migrate")
    if not durable:
        raise SetupError("fsync or synchronous_commit is off, so a crash can lose acknowledged spans.")
    return f"Postgres {version}, {filesizeformat(size)}, tables up to date"


def _row_security() -> str:
    schema.connect().close()
    loader = MigrationLoader(connection)
    models = loader.project_state().apps
    expected = {
        models.get_model(app, operation.model_name)._meta.db_table
        for (app, _), migration in loader.disk_migrations.items()
        for operation in migration.operations
        if isinstance(operation, ProtectRows)
    }
    with connection.cursor() as cursor:
        cursor.execute(BYPASSES_ROW_SECURITY)
        if cursor.rowcount:
            raise SetupError("The database role bypasses it. Connect as a role without SUPERUSER and BYPASSRLS.")
        cursor.execute(
            "SELECT relname FROM pg_class JOIN pg_policy ON polrelid = pg_class.oid"
            " WHERE relrowsecurity AND relforcerowsecurity AND pg_table_is_visible(pg_class.oid)"
        )
        if missing := expected - {table for (table,) in cursor.fetchall()}:
            raise SetupError(f"It is not forced on {', '.join(sorted(missing))}.")
    return f"forced on {len(expected)} tables"


def _redis() -> str:
    return f"answers, using {filesizeformat(waking.client().info('memory')['used_memory'])}"


def _running(*roles: str) -> str:
    if missing := [role for role in roles if not health.is_alive(role)]:
        raise SetupError(f"No {' or '.join(missing)} is running. Start one with: wakeline {roles[0]}")
    return "running"


def _mail() -> str:
    if not settings.MAIL_ENABLED:
        raise Off("alerts show only in the app and the log. Set WAKELINE_EMAIL_URL to send them.")
    server = "{host} port {port}".format_map(settings.MAILERS["default"]["OPTIONS"])
    try:
        with mail.mailers.default:
            return f"{server} accepts our connection"
    except OSError as error:
        raise SetupError(f"{server}: {error}") from None


def _disk() -> str:
    if not (settings.DATA_DIR / "sockets/postgres").exists():
        raise Off("Postgres is not embedded, so watch the disk where it runs.")
    free = shutil.disk_usage(settings.DATA_DIR).free
    if free < MIN_FREE_BYTES:
        raise SetupError(f"Only {filesizeformat(free)} free in {settings.DATA_DIR}.")
    return f"{filesizeformat(free)} free in {settings.DATA_DIR}"
