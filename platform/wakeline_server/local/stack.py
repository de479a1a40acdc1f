"""Brings the parts up in order."""

import os
import signal
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

from wakeline_server import environment, roles
from wakeline_server.local import directory, postgres, valkey
from wakeline_server.local.supervisor import STOP_SIGNALS, Child, Supervisor


@contextmanager
def services() -> Iterator[Supervisor]:
    """Holds the data directory, with the server loaded and an embedded service in place of each URL not set."""
    data_dir = environment.data_dir()
    with directory.claim(data_dir), Supervisor(data_dir) as supervisor:
        embedded: list[postgres.Postgres | valkey.Valkey] = []
        for name, module, service in (
            ("DATABASE_URL", postgres, postgres.Postgres),
            ("REDIS_URL", valkey, valkey.Valkey),
        ):
            if not environment.own_setting(name):
                supervisor.run_once("fetch", module.fetch)
                embedded.append(service(data_dir, module.fetch()))
                embedded[-1].start(supervisor)
                os.environ[f"WAKELINE_{name}"] = module.url(directory.socket_dir(data_dir))
        roles.load()
        for each in embedded:
            each.wait_until_ready()
        yield supervisor


def up(host: str, port: int, workers: int) -> None:
    for number in STOP_SIGNALS:
        signal.signal(number, _stop)
    listener = roles.listen(host, port)
    if not environment.own_setting("BASE_URL"):
        os.environ["WAKELINE_BASE_URL"] = f"http://{host}:{listener.getsockname()[1]}"
    with services() as supervisor:
        supervisor.run_once("migrate", _prepare)
        shared = {
            name: environment.own_setting(name) for name in ("DATABASE_URL", "REDIS_URL", "BASE_URL", "EMAIL_URL")
        }
        directory.write_json(environment.data_dir() / environment.SHARED_SETTINGS_FILE, shared)
        supervisor.start(Child("worker", partial(roles.worker, workers)))
        supervisor.start(Child("scheduler", roles.scheduler))
        supervisor.start(Child("web", partial(roles.web, listener)))
        supervisor.watch()


def _prepare() -> None:
    from tenants.actions.accounts import owner_link

    roles.migrate(verbosity=0)
    print(f"Wakeline is at {environment.setting('BASE_URL')}", flush=True)
    if link := owner_link():
        print(f"Create the first account with this one-time link: {link}", flush=True)


def _stop(*_: object) -> None:
    raise SystemExit(0)
