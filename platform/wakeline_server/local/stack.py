"""Brings the parts up in order."""

import os
import socket
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import partial

from wakeline_server import environment, roles
from wakeline_server.local import directory, postgres, valkey
from wakeline_server.local.supervisor import Child, Supervisor

# Enough that one hung mail server or long repricing doesn't hold up the rest.
SLOW_PROCESSES = 2


def web_children(listener: socket.socket, processes: int) -> list[Child]:
    names = ["web", *(f"web-{number}" for number in range(2, processes + 1))]
    return [Child(name, partial(roles.web, listener)) for name in names]


def worker_children(processes: int) -> list[Child]:
    from operations.health import WORKERS

    sizes = {"live": processes, "slow": SLOW_PROCESSES}
    return [Child(name, partial(roles.worker, queue, sizes[queue])) for queue, name in WORKERS.items()]


@contextmanager
def _supervising(holder: str) -> Iterator[Supervisor]:
    """Holds the data directory, having ended what a killed server left running."""
    data_dir = environment.data_dir()
    with directory.claim(data_dir, holder), Supervisor(data_dir / "processes.json") as supervisor:
        yield supervisor


def _start_services(supervisor: Supervisor) -> None:
    """Starts an embedded service in place of each URL not set, and sets Django up."""
    data_dir = environment.data_dir()
    embedded: list[postgres.Postgres | valkey.Valkey] = []
    if not environment.own_setting("DATABASE_URL"):
        embedded.append(postgres.Postgres(data_dir))
    if not environment.own_setting("REDIS_URL"):
        embedded.append(valkey.Valkey(data_dir))
    for service in embedded:
        # The download starts threads, which a process that forks must not have.
        supervisor.run_once("fetch", service.bin_dir)
        service.start(supervisor)
        os.environ[service.variable] = service.url
    roles.load()
    for service in embedded:
        service.wait_until_ready()


@contextmanager
def database() -> Iterator[None]:
    """For a command: the database at the URL, else that of a running `wakeline up`, else the embedded one, started."""
    with ExitStack() as stack:
        while not environment.own_setting("DATABASE_URL"):
            try:
                supervisor = stack.enter_context(_supervising(directory.COMMAND))
            except directory.DirectoryInUse:
                if environment.setting("DATABASE_URL"):
                    break
                time.sleep(0.1)  # the server is still starting
            else:
                _start_services(supervisor)
        roles.set_up_django()
        stack.callback(_close_pool)  # its threads can't be joined once Python is shutting down
        yield


def up(host: str, port: int, *, webs: int, workers: int, demo: bool) -> None:
    with _supervising(directory.SERVER) as supervisor:
        listener = roles.listen(host, port)  # only now: a killed server's children hold the port until they end
        _start_services(supervisor)
        supervisor.run_once("migrate", partial(_prepare, demo))
        directory.write_json(environment.data_dir() / environment.SHARED_SETTINGS_FILE, environment.own_settings())
        children = [*worker_children(workers), Child("scheduler", roles.scheduler), *web_children(listener, webs)]
        if demo:
            from wakeline_server.local.demo import run_agents

            children.append(Child("demo", run_agents))
        supervisor.keep_running(children)


def _prepare(demo: bool) -> None:
    from django.conf import settings

    from wakeline_server.database import schema
    from wakeline_server.local.demo import ensure_project

    schema.migrate()
    if demo:
        ensure_project()
    print(f"Wakeline is at {settings.BASE_URL}, with its data in {settings.DATA_DIR}")
    print_owner_link()
    _close_pool()


def print_owner_link() -> None:
    from tenants.actions.accounts import owner_link

    if link := owner_link():
        print(f"Create the first account with this one-time link: {link}")


def _close_pool() -> None:
    from django.db import connection

    connection.close()
    connection.close_pool()  # type: ignore[attr-defined]
