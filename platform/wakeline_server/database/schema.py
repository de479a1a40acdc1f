"""Migrations, safe to start on several hosts at once."""

import psycopg
from django.core.management import call_command
from django.db import connection
from django.db.migrations.executor import MigrationExecutor
from django.db.migrations.recorder import MigrationRecorder
from psycopg import sql

from operations import health
from wakeline_server.database.base import BYPASSES_ROW_SECURITY
from wakeline_server.errors import SetupError

OLDEST_POSTGRES = 15


def connect() -> psycopg.Connection:
    """A connection to a database that Wakeline can use, or an error that says why not."""
    try:
        direct = health.connect()
    except psycopg.OperationalError as error:
        raise SetupError(f"Can't connect to Postgres: {str(error).splitlines()[0]}") from None
    if problem := _problem(direct):
        direct.close()
        raise SetupError(problem)
    return direct


def _problem(direct: psycopg.Connection) -> str | None:
    [(version, encoding, pid, may_create)] = direct.execute(
        "SELECT current_setting('server_version_num')::int / 10000, current_setting('server_encoding'),"
        " pg_backend_pid(), has_schema_privilege(current_schema, 'CREATE')"
    ).fetchall()
    if version < OLDEST_POSTGRES:
        return f"Wakeline needs Postgres {OLDEST_POSTGRES} or later, and this is {version}."
    if encoding != "UTF8":
        return f"The database's encoding is {encoding}. Create it with ENCODING 'UTF8' TEMPLATE template0."
    if not may_create:
        return f"The role {direct.info.user} can't create tables. Make it the owner of the database."
    # A pooler makes up its own process ids, and would hand our SET ROLE to some sessions but not to others.
    if pid != direct.info.backend_pid and direct.execute(BYPASSES_ROW_SECURITY).rowcount:
        return f"The role {direct.info.user} bypasses row security. Behind a pooler, connect as an ordinary role."
    return None


def pending() -> list[str]:
    executor = MigrationExecutor(connection)
    return [str(migration) for migration, _ in executor.migration_plan(executor.loader.graph.leaf_nodes())]


def migrate(verbosity: int = 0, targets: list[tuple[str, str]] | None = None) -> None:
    """Applies every migration, or only those up to the targets."""
    # The lock belongs to a transaction, not a session, so that it holds through PgBouncer.
    with connect() as direct, direct.transaction():
        direct.execute("SELECT pg_advisory_xact_lock(hashtextextended('wakeline migrate', 0))")
        with health.connect() as committing:
            _prepare_database(committing)
        if targets:
            MigrationExecutor(connection).migrate(targets)
        elif pending():
            call_command("migrate", interactive=False, verbosity=verbosity, skip_checks=True)
        elif verbosity:
            print("The database is up to date.")


def _prepare_database(direct: psycopg.Connection) -> None:
    name = sql.Identifier(direct.execute("SELECT current_database()").fetchall()[0][0])  # a pooler may rename it
    if direct.execute(BYPASSES_ROW_SECURITY).rowcount:
        direct.execute(sql.SQL("GRANT CREATE ON DATABASE {} TO pg_database_owner").format(name))
    # Compiling a query takes longer than ours do. It is set on the role, since a pooler keeps no session's settings.
    direct.execute(sql.SQL("ALTER ROLE CURRENT_USER IN DATABASE {} SET jit = off").format(name))


def ensure_current() -> None:
    """Creates the tables in a new database. An upgrade is left to the operator, who may want a backup first."""
    if not MigrationRecorder(connection).has_table():
        migrate()
    elif pending():
        raise SetupError("The database's tables are older than this version of Wakeline. Run: wakeline migrate")
