"""The manual's commands work and its links lead somewhere. Pages about a client or a set-up have tests of their own."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.spans import Run, send

ROOT = Path(__file__).parents[1]
PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]


@pytest.mark.parametrize("page", ["api", "budgets", "cost", "data", "export", "forecast", "teams"])
def test_commands(server, project, tmp_path, page):
    runs = [Run("support") for _ in range(30)]
    for run in runs:
        run.call(run.node("answer"))
    send(project, *runs)
    name = f"{project.org}/{project.slug}"
    script = "".join(re.findall(r"```sh\n(.*?)```", (ROOT / f"docs/{page}.md").read_text(), re.S))
    assert script
    if page != "teams":  # which makes that project itself
        script = script.replace("acme/shop", name)
    (tmp_path / "password.txt").write_text("correct horse battery\n")
    environment = server.env | {
        "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
        "WAKELINE_URL": server.url,
        "WAKELINE_API_KEY": project.key,
        "API": f"{server.url}/api/v1/projects/{name}",
        "PROJECT": name,
    }
    strict = 'curl() { command curl --fail-with-body "$@"; }\n'
    result = subprocess.run(["sh", "-euc", strict + script], cwd=tmp_path, env=environment, capture_output=True)
    assert result.returncode == 0, result.stdout + result.stderr


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.+)", target.read_text(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]
