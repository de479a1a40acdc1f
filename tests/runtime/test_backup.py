"""A backup of the running embedded server, restored into an older Postgres that is reached as its superuser."""

import stat
import zipfile

import pytest

from tests.runtime import services
from tests.runtime.traffic import PROMPT, send_run, totals
from tests.support.project import ProjectClient
from tests.support.server import Server


@pytest.fixture(scope="module")
def original(make_project):
    project = make_project()
    project.trace_id = send_run(project)
    project.drain()
    return project


@pytest.fixture(scope="module")
def backup(server, original, tmp_path_factory):
    path = tmp_path_factory.mktemp("backup") / "monday's backup.zip"
    server.run("backup", str(path))
    return path


@pytest.fixture(scope="module")
def target(postgres_port, redis_url, tmp_path_factory):
    services.administer(postgres_port, "CREATE DATABASE restored")
    url = services.database_url(postgres_port, "restored", "postgres")
    with Server(tmp_path_factory.mktemp("target") / "data", DATABASE_URL=url, REDIS_URL=f"{redis_url}/2") as server:
        yield server


def test_round_trip(original, backup, target):
    assert stat.S_IMODE(backup.stat().st_mode) == 0o600
    target.run("restore", str(backup))
    assert "not empty" in target.run("restore", str(backup), check=False).stderr
    target.run("project", "create", "made/later")
    target.run("restore", str(backup), "--replace")

    restored = ProjectClient(target.start().wait_until_healthy().url, original)
    trace = f"traces/{original.trace_id}"
    for path in ("stats", "traces?q=zebra", trace, f"{trace}/spans/{'a' * 16}"):
        assert restored.api.get(path).raise_for_status().json() == original.api.get(path).json()
    assert PROMPT in restored.api.get(f"{trace}/spans/{'a' * 16}").text
    send_run(restored)
    assert totals(restored)["traces"] == 2
    restored.close()
    assert "no project made/later" in target.run("key", "create", "made/later", "--scopes", "read", check=False).stderr
    assert "forced on" in target.run("doctor", "row security").stdout


def test_damaged_and_foreign_files_are_refused(backup, target, tmp_path):
    whole = backup.read_bytes()
    with zipfile.ZipFile(backup) as archive:
        largest = max(archive.infolist(), key=lambda member: member.compress_size)
    middle = largest.header_offset + 100 + largest.compress_size // 2
    for content in (whole[: len(whole) // 2], whole[:middle] + bytes([whole[middle] ^ 1]) + whole[middle + 1 :]):
        (tmp_path / "file").write_bytes(content)
        result = target.run("restore", str(tmp_path / "file"), "--replace", check=False)
        assert (result.returncode, "is damaged, or is not a Wakeline backup" in result.stderr) == (1, True)


def test_a_mistyped_data_directory_gives_no_empty_backup(tmp_path):
    result = Server(tmp_path / "typo").run("backup", str(tmp_path / "backup.zip"), check=False)
    assert "There is no database" in result.stderr
    assert list(tmp_path.iterdir()) == []
