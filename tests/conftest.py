"""One real stack for the whole session, started by the first test that asks for it.

Nothing is rolled back between tests: each works in an organisation of its own.
"""

import logging
import os
import shutil
import tempfile
from pathlib import Path

import django
import pytest
from hypothesis import settings as hypothesis_settings

from tests.support import free_port
from tests.support.mail import Mailbox
from tests.support.project import ProjectClient
from tests.support.server import Server
from wakeline_server.local import directory, postgres, valkey

hypothesis_settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
hypothesis_settings.load_profile("seeded")

SERVER = pytest.StashKey[Server]()


def pytest_configure(config):
    """Django's settings are read before any test is collected, so the stack's addresses are chosen now."""
    for name in [name for name in os.environ if name.startswith("WAKELINE_")]:
        del os.environ[name]
    os.environ["DJANGO_SETTINGS_MODULE"] = "wakeline_server.settings"
    data_dir = Path(tempfile.mkdtemp(prefix="wakeline-tests-"), "data")
    data_dir.mkdir()
    sockets = directory.socket_dir(data_dir)
    for path in (sockets, data_dir.parent):
        config.add_cleanup(lambda path=path: shutil.rmtree(path, ignore_errors=True))
    mail = Mailbox(free_port())
    server = config.stash[SERVER] = Server(
        data_dir,
        EMAIL_URL=mail.url,
        LOG_FORMAT="text",
        METRICS_TOKEN="metrics-token-for-tests",
        WEBHOOK_ALLOWED_NETWORKS="127.0.0.1/32",
    )
    server.mail = mail
    os.environ.update(
        server.env,
        WAKELINE_DATABASE_URL=postgres.url(sockets),
        WAKELINE_REDIS_URL=valkey.url(sockets),
        WAKELINE_BASE_URL=server.url,
        WAKELINE_ALLOWED_HOSTS="testserver",
        # Playwright's synchronous API keeps an event loop in this thread, which Django would take for async code.
        DJANGO_ALLOW_ASYNC_UNSAFE="true",
    )
    django.setup()
    logging.getLogger("mail.log").setLevel(logging.WARNING)


@pytest.fixture(scope="session")
def server(request):
    from django.db import connection

    server = request.config.stash[SERVER]
    server.mail.start()
    with server.start():
        yield server.wait_until_healthy()
        connection.close()
        connection.close_pool()
    server.mail.stop()


@pytest.fixture(scope="session")
def make_project(server):
    from tests.support.tenants import create_project

    made = []

    def make(**options):
        made.append(ProjectClient(server.url, create_project(**options)))
        return made[-1]

    yield make
    for project in made:
        project.close()


@pytest.fixture
def project(make_project):
    return make_project()


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item, call):
    report = yield
    server = item.config.stash[SERVER]
    if report.failed and "server" in item.fixturenames and server.log_path.exists():
        report.sections.append(("end of the server's log", server.log[-6000:]))
    return report
