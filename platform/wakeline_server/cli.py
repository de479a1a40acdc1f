"""The `wakeline` command."""

import click

from wakeline_server import roles

host_option = click.option("--host", default="127.0.0.1", show_default=True, help="The address to listen on.")
port_option = click.option("--port", default=8000, show_default=True, type=click.IntRange(0, 65535))


class Commands(click.Group):
    """Passes any other name on to the Django management command of that name."""

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        @click.command(cmd_name, add_help_option=False, context_settings={"ignore_unknown_options": True})
        @click.argument("arguments", nargs=-1, type=click.UNPROCESSED)
        def forward(arguments: tuple[str, ...]) -> None:
            from django.core.management import execute_from_command_line

            roles.set_up_django()
            execute_from_command_line(["wakeline", cmd_name, *arguments])

        return super().get_command(ctx, cmd_name) or forward


@click.group(cls=Commands)
@click.version_option(package_name="wakeline-server")
def main() -> None:
    """Self-hosted observability for LLM agents."""


@main.command()
@host_option
@port_option
def up(host: str, port: int) -> None:
    """Run everything, with embedded Postgres and Redis where no URL is set."""
    from wakeline_server.local import stack

    stack.up(host, port, 2)


@main.command()
def migrate() -> None:
    """Bring the database's tables up to date."""
    roles.set_up_django()
    roles.migrate()


@main.command()
@host_option
@port_option
def web(host: str, port: int) -> None:
    """Serve the app, the API and ingest."""
    listener = roles.listen(host, port)
    roles.load()
    roles.web(listener)


@main.command()
def worker() -> None:
    """Digest spans and run background tasks."""
    roles.load()
    roles.worker(2)


@main.command()
def scheduler() -> None:
    """Start periodic tasks."""
    roles.load()
    roles.scheduler()
