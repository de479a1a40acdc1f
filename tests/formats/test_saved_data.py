"""Data stored by each release opens, whole, in this one."""

import json
from pathlib import Path
from types import SimpleNamespace

import pytest

from tests.support.project import ProjectClient
from tests.support.server import Server
from tests.support.spans import get

HERE = Path(__file__).parent


def as_far_as(saved, found):
    """Later versions may add fields."""
    if isinstance(saved, dict) and isinstance(found, dict):
        return {key: as_far_as(saved[key], found[key]) for key in saved if key in found}
    if isinstance(saved, list) and isinstance(found, list) and len(saved) == len(found):
        return list(map(as_far_as, saved, found, strict=True))
    return found


@pytest.mark.parametrize("release", ["0.1.0"])
def test_a_releases_backup_gives_the_same_answers(release, tmp_path):
    with Server(tmp_path / "data") as server:
        server.run("restore", str(HERE / f"{release}.zip"))
        server.start().wait_until_healthy()
        key = server.run("key", "create", "acme/shop", "--scopes", "read,manage").stdout.strip()
        project = ProjectClient(server.url, SimpleNamespace(org="acme", slug="shop", key=key))
        for path, saved in json.loads((HERE / f"{release}.json").read_text()).items():
            assert as_far_as(saved, get(project, path)) == saved, path

        [batch] = [problem for problem in get(project, "pipeline/problems")["results"] if problem["retryable"]]
        project.api.post(f"pipeline/problems/{batch['id']}/retry").raise_for_status()
        project.drain()
        assert [trace["question"] for trace in get(project, "traces", q="inbox")["results"]] == ["still in the inbox"]
        project.close()
