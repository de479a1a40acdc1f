"""Runs the snippets of docs/connect.md in processes of their own, since tracing clients patch the whole process."""

import os
import re
import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).parent
PAGE = (HERE.parents[1] / "docs" / "connect.md").read_text(encoding="utf-8")
SECTIONS = dict(re.findall(r"^#{2,3} (.+)\n((?:(?!#{2,3} ).*\n)*)", PAGE, re.M))


def code(language, *titles):
    return "".join(
        block for title in titles for block in re.findall(rf"```{language}\n(.*?)```", SECTIONS[title], re.S)
    )


def start(project, program, titles, *arguments):
    """The environment is bare, so that no client finds a key or an address of its own."""
    environment = {"WAKELINE_URL": str(project.http.base_url).rstrip("/"), "WAKELINE_API_KEY": project.key}
    command = [sys.executable, HERE / "programs" / program, code("python", *titles), *arguments]
    return subprocess.Popen(
        ["sh", "-c", code("sh", *titles) + 'exec "$@"', "sh", *command],
        env=environment | {"PATH": os.environ["PATH"]},
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    )


def finish(*processes):
    """Waits for them to succeed, and leaves none running."""
    try:
        for process in processes:
            _, errors = process.communicate(timeout=90)
            assert process.returncode == 0, errors
    finally:
        for process in processes:
            process.kill()
