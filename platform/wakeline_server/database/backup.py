"""A backup is a zip file: each table in COPY's binary format, and a manifest.

Unlike pg_dump's files, it loads into any supported Postgres, older or newer, works through PgBouncer and under row
security, and needs no program installed. The tables themselves come from the migrations that the manifest names.
"""

import os
import tempfile
import time
import zlib
from contextlib import suppress
from pathlib import Path
from zipfile import ZIP_DEFLATED, BadZipFile, ZipFile

import msgspec
import redis
from django.db import connection
from django.db.migrations.loader import MigrationLoader
from psycopg import sql

from ingest import waking
from operations import health
from tenants.db import maintenance
from tenants.models import Organisation, User
from wakeline_server.database import schema
from wakeline_server.errors import SetupError

MANIFEST = "wakeline-backup.json"
BLOCK_BYTES = 1 << 20
_TABLES = """
    SELECT relname, array_agg(attname::text ORDER BY attnum), relforcerowsecurity
    FROM pg_class JOIN pg_attribute ON attrelid = pg_class.oid AND attnum > 0 AND NOT attisdropped AND attgenerated = ''
    WHERE relnamespace = current_schema::regnamespace AND relkind IN ('r', 'p') AND NOT relispartition
      AND relname <> 'django_migrations' AND pg_has_role(relowner, 'USAGE')
    GROUP BY relname, relforcerowsecurity
"""


class Manifest(msgspec.Struct):
    migrations: list[tuple[str, str]]
    columns: dict[str, list[str]]
    sequences: dict[str, int]


def write_backup(path: Path) -> int:
    """Returns the number of rows. An earlier file at the path stays until the new one is whole and on disk."""
    schema.connect().close()
    try:
        with tempfile.TemporaryDirectory(dir=path.parent) as folder:
            draft = Path(folder, path.name)
            draft.touch(0o600)
            with draft.open("wb") as file:
                with ZipFile(file, "w", ZIP_DEFLATED, compresslevel=1) as archive:
                    rows = _dump(archive)
                file.flush()
                os.fsync(file.fileno())
            draft.replace(path)
    except OSError as error:
        raise SetupError(f"Can't write {path}: {error.strerror}.") from None
    return rows


def _dump(archive: ZipFile) -> int:
    rows = 0
    with maintenance():
        cursor = connection.connection.cursor()
        cursor.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ READ ONLY")
        cursor.execute("SET LOCAL statement_timeout = 0")
        migrations = list(MigrationLoader(connection).applied_migrations)
        if not migrations:
            raise SetupError("This database holds no Wakeline tables, so there is nothing to back up.")
        columns = {table: names for table, names, _ in cursor.execute(_TABLES).fetchall()}
        for table, names in columns.items():
            query = _about("COPY (SELECT {columns} FROM {table}) TO STDOUT (FORMAT binary)", table, names)
            with archive.open(table, "w", force_zip64=True) as member, cursor.copy(query) as copy:
                member.writelines(copy)
            rows += cursor.rowcount
        sequences = cursor.execute(
            "SELECT sequencename, last_value FROM pg_sequences WHERE schemaname = current_schema"
            " AND last_value IS NOT NULL AND sequencename <> 'django_migrations_id_seq'"
        ).fetchall()
    archive.writestr(MANIFEST, msgspec.json.encode(Manifest(migrations, columns, dict(sequences))))
    return rows


def restore_backup(path: Path, *, replace: bool) -> int:
    """Returns the number of rows. They load in one transaction, so a failure leaves the earlier data in place."""
    schema.connect().close()
    try:
        with ZipFile(path) as archive:
            if MANIFEST not in archive.namelist():
                raise BadZipFile("it has no manifest")
            if damaged := archive.testzip():
                raise BadZipFile(f"{damaged} fails its checksum")
            manifest = msgspec.json.decode(archive.read(MANIFEST), type=Manifest)
            _check_target(manifest, replace)
            schema.migrate(targets=_leaves(manifest.migrations))
            rows = _load(archive, manifest)
    except (BadZipFile, zlib.error, EOFError, msgspec.DecodeError) as error:
        raise SetupError(f"{path} is damaged, or is not a Wakeline backup ({error}). Nothing was restored.") from None
    schema.migrate()
    _forget_cache()
    return rows


def _check_target(manifest: Manifest, replace: bool) -> None:
    loader = MigrationLoader(connection)
    if set(manifest.migrations) - set(loader.disk_migrations):
        raise SetupError("This backup comes from a newer version of Wakeline. Upgrade, then restore it.")
    if set(loader.applied_migrations) - set(manifest.migrations):
        raise SetupError("This backup is older than the database's tables. Restore it into a new, empty database.")
    has_tables = User._meta.db_table in connection.introspection.table_names()
    if has_tables and not replace and (User.objects.exists() or Organisation.objects.exists()):
        raise SetupError("The database is not empty. Restore into a new one, or pass --replace to delete its data.")
    # A server that has just stopped still has a heartbeat for a moment.
    deadline = time.monotonic() + health.HEARTBEAT_LASTS_S + 1
    with suppress(redis.RedisError):
        while has_tables and health.is_alive("worker"):
            if time.monotonic() > deadline:
                raise SetupError("Wakeline is running on this database. Stop it, then restore.")
            time.sleep(0.2)


def _leaves(migrations: list[tuple[str, str]]) -> list[tuple[str, str]]:
    """The last migration of each app: naming an earlier one would undo those after it."""
    return list(dict(sorted(migrations)).items())


def _load(archive: ZipFile, manifest: Manifest) -> int:
    rows = 0
    with maintenance():
        cursor = connection.connection.cursor()
        cursor.execute("SET LOCAL statement_timeout = 0")
        tables = cursor.execute(_TABLES).fetchall()
        if {table: set(names) for table, names, _ in tables} != {t: set(n) for t, n in manifest.columns.items()}:
            raise SetupError("The backup's tables differ from this database's. Restore it into a new, empty database.")
        protected = [table for table, _, forced in tables if forced]
        # Postgres refuses COPY into a table whose row security applies.
        for table in protected:
            cursor.execute(_about("ALTER TABLE {table} NO FORCE ROW LEVEL SECURITY", table))
        cursor.execute(sql.SQL("TRUNCATE {}").format(sql.SQL(", ").join(map(sql.Identifier, manifest.columns))))
        for table, names in manifest.columns.items():
            query = _about("COPY {table} ({columns}) FROM STDIN (FORMAT binary)", table, names)
            with archive.open(table) as member, cursor.copy(query) as copy:
                while block := member.read(BLOCK_BYTES):
                    copy.write(block)
            rows += cursor.rowcount
        cursor.execute("SET CONSTRAINTS ALL IMMEDIATE")
        for table in protected:
            cursor.execute(_about("ALTER TABLE {table} FORCE ROW LEVEL SECURITY", table))
        for table in manifest.columns:
            cursor.execute(_about("ANALYZE {table}", table))
        for sequence, value in manifest.sequences.items():
            cursor.execute("SELECT setval(quote_ident(%s), %s)", [sequence, value])
    return rows


def _forget_cache() -> None:
    """Cached logins name users by number, and the numbers now mean other people."""
    client = waking.client()
    with suppress(redis.RedisError):
        for key in client.scan_iter("wakeline:*"):
            client.delete(key)


def _about(statement: str, table: str, columns: list[str] | None = None) -> sql.Composed:
    names = sql.SQL(", ").join(map(sql.Identifier, columns or []))
    return sql.SQL(statement).format(table=sql.Identifier(table), columns=names)
