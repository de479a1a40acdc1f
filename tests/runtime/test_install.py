"""Installs from wheels and from git URLs, as an ordinary user with no Node, outside the clone."""

import shutil
import subprocess

import httpx
import pytest
from uv import find_uv_bin

from scripts import build_frontend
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

    def install(self, name, python, *arguments):
        """Gives the bin directory of a new environment."""
        self.run("uv", "venv", "--python", programs.bin_dir(f"python {python}.*") / "python", name)
        self.run("uv", "pip", "install", "--python", name, *arguments)
        return self.home / name / "bin"


@pytest.fixture(scope="module")
def user(open_folder):
    """Both ways share this user's downloads, and nothing else."""
    user = User(open_folder())
    shutil.copy(ROOT / "requirements.txt", user.home)
    hand_over(user.home)
    return user


def wheels(user, folder):
    """Built in the clone, as a maintainer would."""
    for package in (ROOT, ROOT / "sdk"):
        subprocess.run([find_uv_bin(), "build", "--wheel", "--out-dir", folder, package], check=True)
    hand_over(folder)
    return next(folder.glob("wakeline_server-*.whl")), next(folder.glob("wakeline-*.whl"))


def git_urls(user, folder):
    """Of the working tree with nothing built, so that installing has to fetch Node and build the web app."""
    generated = [line.rstrip("/") for line in (ROOT / ".gitignore").read_text().split()]
    shutil.copytree(ROOT, folder, ignore=shutil.ignore_patterns(".git", "tests", *generated))
    hand_over(folder)
    identity = ["-c", "user.name=Test", "-c", "user.email=test@example.com"]
    for arguments in (["init"], ["add", "."], [*identity, "commit", "-m", "Source"]):
        user.run("git", *arguments, cwd=folder)
    return f"git+{folder.as_uri()}", f"git+{folder.as_uri()}#subdirectory=sdk"


def app_files():
    """What the clone's own build of the web app holds, by address."""
    build_frontend.build()
    dist = ROOT / "frontend/dist"
    files = [path for path in dist.rglob("[!.]*") if path.is_file() and path.suffix != ".gz"]
    return {f"/{path.relative_to(dist)}".removesuffix("index.html"): path.read_bytes() for path in files}


@pytest.mark.timeout(900)
@pytest.mark.parametrize("way", [wheels, git_urls])
def test_the_installed_server_serves_the_app_and_takes_a_trace_from_the_installed_sdk(user, way):
    name, source = way.__name__, user.home / "source"
    server_package, sdk_package = way(user, source)
    server_bin = user.install(f"{name}-server", "3.15", "--constraints", "requirements.txt", server_package)
    sdk_bin = user.install(f"{name}-agent", "3.10", sdk_package)
    shutil.rmtree(source)

    server = Server(user.home / name, program=[server_bin / "wakeline"], cwd=user.home, **UNPRIVILEGED)
    server.env = user.env | {"XDG_DATA_HOME": str(server.data_dir)}
    with server.start(), httpx.Client(base_url=server.url, timeout=60) as browser:
        server.wait_until_healthy()
        assert (server.data_dir / "wakeline/postgres").stat().st_uid != 0
        files = app_files()
        assert "/" in files
        assert [address for address, content in files.items() if browser.get(address).content != content] == []
        assert browser.get("/static/admin/css/base.css").headers["content-type"].startswith("text/css")

        client = ProjectClient(server.url, new_project(server))
        user.run(sdk_bin / "python", "-c", AGENT, WAKELINE_URL=server.url, WAKELINE_API_KEY=client.key)
        [trace] = wait_for(lambda: client.api.get("traces").json()["results"])
        assert trace["name"] == "installed"
        client.close()
