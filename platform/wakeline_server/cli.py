"""The `wakeline` command: the server's roles, and the apps' management commands under their own names."""

import pkgutil
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path

import click

from wakeline_server import environment, roles
from wakeline_server.errors import SetupError
from wakeline_server.local import stack
from wakeline_server.local.supervisor import Stopped, Supervisor

# They are found by file name, because Django can't be set up before the database's address is known.
OUR_APPS = ["tenants", "traces", "insights", "alerts", "ingest", "operations"]
DJANGO_APPS = ["django.core", "django.contrib.auth"]

host_option = click.option("--host", default="127.0.0.1", show_default=True, help="The address to listen on.")
port_option = click.option("--port", default=8000, show_default=True, type=click.IntRange(0, 65535))
Count = click.IntRange(1, 64)


def _management_commands(apps: list[str]) -> set[str]:
    origins = [spec.origin for spec in map(find_spec, apps) if spec and spec.origin]
    folders = [str(Path(origin).with_name("management") / "commands") for origin in origins]
    return {module.name for module in pkgutil.iter_modules(folders) if not module.name.startswith("_")}


@click.command(add_help_option=False, context_settings={"ignore_unknown_options": True})
@click.argument("arguments", nargs=-1, type=click.UNPROCESSED)
@click.pass_context
def forward(context: click.Context, arguments: tuple[str, ...]) -> None:
    from django.core.management import execute_from_command_line

    command = ["wakeline", str(context.info_name), *arguments]
    if {"--help", "-h"} & set(arguments):
        roles.set_up_django()
        return execute_from_command_line(command)
    with stack.database():
        from wakeline_server.database import schema

        schema.connect().close()
        if context.info_name in _management_commands(OUR_APPS):
            schema.ensure_current()
        execute_from_command_line(command)


class Commands(click.Group):
    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        own = super().get_command(ctx, cmd_name)
        return forward if not own and cmd_name in _management_commands(OUR_APPS + DJANGO_APPS) else own

    def resolve_command(self, ctx: click.Context, args: list[str]) -> tuple[str, click.Command | None, list[str]]:
        return args[0], *super().resolve_command(ctx, args)[1:]

    def format_epilog(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("More commands, each with --help"):
            formatter.write_text(", ".join(sorted(_management_commands(OUR_APPS))))


@click.group(cls=Commands)
@click.version_option(package_name="wakeline-server")
def main() -> None:
    """Self-hosted observability for LLM agents."""


@main.command()
@host_option
@port_option
@click.option("--webs", default=1, show_default=True, type=Count, help="Web processes.")
@click.option("--workers", default=2, show_default=True, type=Count, help="Processes that digest spans.")
@click.option("--demo", is_flag=True, help="Keep the agents in a clone's examples/ running against it.")
def up(host: str, port: int, webs: int, workers: int, demo: bool) -> None:
    """Run everything, with embedded Postgres and Redis where no URL is set."""
    if demo and not (Path("examples").is_dir() and find_spec("langgraph")):
        raise SetupError("The demo agents come with the source. In a clone of it, run: scripts/up --demo")
    with suppress(Stopped):
        stack.up(host, port, webs=webs, workers=workers, demo=demo)


@main.command()
def migrate() -> None:
    """Bring the database's tables up to date."""
    with stack.database():
        from wakeline_server.database import schema

        schema.migrate(verbosity=1)
        stack.print_owner_link()


@main.command()
@host_option
@port_option
@click.option("--processes", default=1, show_default=True, type=Count)
def web(host: str, port: int, processes: int) -> None:
    """Serve the app, the API and ingest."""
    listener = roles.listen(host, port)
    _load_role()
    if processes == 1:
        return roles.web(listener)
    with suppress(Stopped), Supervisor() as supervisor:
        supervisor.keep_running(stack.web_children(listener, processes))


@main.command()
@click.option("--processes", default=2, show_default=True, type=Count, help="Processes that digest spans.")
def worker(processes: int) -> None:
    """Digest spans and run background tasks."""
    _load_role()
    with suppress(Stopped), Supervisor() as supervisor:
        supervisor.keep_running(stack.worker_children(processes))


@main.command()
def scheduler() -> None:
    """Start periodic tasks."""
    _load_role()
    roles.scheduler()


@main.command()
@click.argument("checks", nargs=-1)
def doctor(checks: tuple[str, ...]) -> None:
    """Check the database, row security, Redis, workers, scheduler, mail and disk, or only those named."""
    _require_urls()
    roles.set_up_django()
    from wakeline_server.doctor import examine

    results = examine(checks)
    for name, state, message in results:
        click.echo(f"{state:5}{name}: {message}")
    if any(state == "FAIL" for _, state, _ in results):
        raise SystemExit(1)


@main.command()
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path))
def backup(file: Path) -> None:
    """Write everything to FILE. The server can keep running."""
    if not environment.setting("DATABASE_URL") and not (environment.data_dir() / "postgres").exists():
        raise SetupError(f"There is no database in {environment.data_dir()}. Check WAKELINE_DATA_DIR.")
    with stack.database():
        from wakeline_server.database.backup import write_backup

        click.echo(f"Wrote {write_backup(file):,} rows to {file}")


@main.command()
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--replace", is_flag=True, help="Delete what the database holds now.")
def restore(file: Path, replace: bool) -> None:
    """Load a backup into a stopped Wakeline."""
    with stack.database():
        from wakeline_server.database.backup import restore_backup

        click.echo(f"Restored {restore_backup(file, replace=replace):,} rows from {file}")


def _require_urls() -> None:
    if missing := [f"WAKELINE_{name}" for name in ("DATABASE_URL", "REDIS_URL") if not environment.setting(name)]:
        raise SetupError(f"Set {' and '.join(missing)}, or start `wakeline up`: none runs in {environment.data_dir()}.")


def _load_role() -> None:
    _require_urls()
    roles.load()
