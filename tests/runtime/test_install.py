"""Installs from git URLs, through wheels, as an ordinary user with no Node, outside the clone."""

import re
import shutil
import subprocess

import httpx
import pytest
from uv import find_uv_bin

from tests.runtime.services import UNPRIVILEGED, hand_over
from tests.runtime.traffic import new_project
from tests.support import wait_for
from tests.support.project import ProjectClient
from tests.support.server import ROOT, Server, clean_environment
from wakeline_server.local import programs

AGENT = "import wakeline\nwakeline.init()\nwith wakeline.span('installed'): pass"


class User:
    def __init__(self, home):
        self.home = home
        (home / "bin").mkdir()
        shutil.copy(find_uv_bin(), home / "bin")
        # Git's and npm's own scripts need the rest.
        for tool in ("git", "sh", "env", "basename", "dirname", "sed", "uname"):
            (home / "bin" / tool).symlink_to(shutil.which(tool))
        inherited = {name: value for name, value in clean_environment().items() if not name.startswith("XDG_")}
        self.env = {**inherited, "HOME": str(home), "PATH": str(home / "bin")}

    def run(self, *command, cwd=None, **variables):
        options = {"cwd": cwd or self.home, "env": self.env | variables, **UNPRIVILEGED}
        result = subprocess.run(command, capture_output=True, text=True, **options)
        assert result.returncode == 0, result.stdout + result.stderr

    def install(self, name, python, source):
        """Gives the environment's bin directory."""
        self.run("uv", "venv", "--python", programs.bin_dir(f"python {python}.*") / "python", name)
        self.run("uv", "pip", "install", "--python", name, "--constraints", "source/requirements.txt", source)
        return self.home / name / "bin"


@pytest.fixture(scope="module")
def user(open_folder):
    """Has a git repository of the working tree, in source/."""
    user = User(open_folder())
    generated = [line.rstrip("/") for line in (ROOT / ".gitignore").read_text().split()]
    shutil.copytree(ROOT, user.home / "source", ignore=shutil.ignore_patterns(".git", "tests", *generated))
    hand_over(user.home)
    identity = ["-c", "user.name=Test", "-c", "user.email=test@example.com"]
    for arguments in (["init"], ["add", "."], [*identity, "commit", "-m", "Source"]):
        user.run("git", *arguments, cwd=user.home / "source")
    return user


@pytest.mark.timeout(900)
def test_the_installed_server_serves_the_app_and_takes_a_trace_from_the_installed_sdk(user):
    source = f"git+{(user.home / 'source').as_uri()}"
    server_bin = user.install("server", "3.13", source)
    sdk_bin = user.install("agent", "3.11", f"{source}#subdirectory=sdk")
    shutil.rmtree(user.home / "source")

    server = Server(user.home / "data", program=[server_bin / "wakeline"], cwd=user.home, **UNPRIVILEGED)
    server.env = user.env
    with server.start():
        server.wait_until_healthy()
        assert (user.home / ".local/share/wakeline/postgres").stat().st_uid != 0
        page = httpx.get(server.url, timeout=60).raise_for_status().text
        assets = re.findall(r'(?:src|href)="(/[^"]+)"', page)
        assert any(asset.endswith(".js") for asset in assets)
        for path in (*assets, "/static/admin/css/base.css"):
            assert "text/html" not in httpx.get(server.url + path).raise_for_status().headers["content-type"]

        client = ProjectClient(server.url, new_project(server))
        user.run(sdk_bin / "python", "-c", AGENT, WAKELINE_URL=server.url, WAKELINE_API_KEY=client.key)
        [trace] = wait_for(lambda: client.api.get("traces").json()["results"])
        assert trace["name"] == "installed"
        client.close()
