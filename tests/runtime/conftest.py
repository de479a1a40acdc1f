import tempfile
from pathlib import Path

import pytest

from tests.runtime import services


@pytest.fixture(scope="package")
def open_folder():
    """Makes folders that another user can be given, which pytest's own can't."""
    with tempfile.TemporaryDirectory(prefix="wakeline-tests-", dir="/tmp") as root:
        Path(root).chmod(0o755)
        yield lambda: Path(tempfile.mkdtemp(dir=root))


@pytest.fixture(scope="package")
def postgres_port(open_folder):
    with services.postgres_15(open_folder()) as port:
        yield port


@pytest.fixture(scope="package")
def pooler_port(open_folder, postgres_port):
    with services.pgbouncer(open_folder(), postgres_port) as port:
        yield port


@pytest.fixture(scope="package")
def redis_url(open_folder):
    with services.redis(open_folder()) as url:
        yield url
