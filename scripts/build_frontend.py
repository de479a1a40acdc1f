"""Builds the web app if its source has changed, and prints the directory of the Node that it used."""

import fcntl
import hashlib
import os
import shutil
import subprocess
import sys
from pathlib import Path

from wakeline_server.errors import SetupError
from wakeline_server.local import programs

FRONTEND = Path(__file__).resolve().parents[1] / "frontend"
NODE = 26


def node_dir() -> Path:
    node = shutil.which("node")
    if node and shutil.which("npm"):
        answer = subprocess.run([node, "--version"], capture_output=True, text=True).stdout
        if int(answer.lstrip("v").partition(".")[0] or 0) >= NODE:
            return Path(node).parent
    return programs.bin_dir(f"nodejs {NODE}.*")


def run_npm_if_changed(arguments: list[str], inputs: list[str], stamp: Path) -> None:
    paths = sorted(path for pattern in inputs for path in FRONTEND.glob(pattern) if path.is_file())
    digest = hashlib.sha256()
    for path in paths:
        if ".gen." not in path.name:
            digest.update(bytes(path.relative_to(FRONTEND)) + path.read_bytes())
    if stamp.exists() and stamp.read_text() == digest.hexdigest():
        return
    print(f"Preparing the web app: npm {' '.join(arguments)}", file=sys.stderr)
    variables = {**os.environ, "PATH": f"{node_dir()}{os.pathsep}{os.environ.get('PATH', '')}"}
    if subprocess.run(["npm", *arguments], cwd=FRONTEND, env=variables, stdout=sys.stderr).returncode:
        raise SetupError(f"npm {' '.join(arguments)} failed in {FRONTEND}.")
    stamp.write_text(digest.hexdigest())


def build() -> None:
    with (FRONTEND / "package.json").open() as lock:
        # Two builds at once would delete each other's files.
        fcntl.flock(lock, fcntl.LOCK_EX)
        run_npm_if_changed(["ci", "--include=dev"], ["package*.json"], FRONTEND / "node_modules/.inputs")
        sources = ["*.json", "*.ts", "*.html", "public/**/*", "src/**/*"]
        run_npm_if_changed(["run", "--silent", "build", "--", "--logLevel=warn"], sources, FRONTEND / "dist/.inputs")


if __name__ == "__main__":
    try:
        build()
        print(node_dir())
    except SetupError as error:
        error.show()
        sys.exit(1)
