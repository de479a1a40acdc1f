"""Runs the real `wakeline` command."""

import json
import os
import subprocess
import sys
from pathlib import Path

import httpx

from tests.support import free_port, wait_for

ROOT = Path(__file__).parents[2]
WAKELINE = [sys.executable, "-m", "wakeline_server"]


def clean_environment():
    return {name: value for name, value in os.environ.items() if not name.startswith(("WAKELINE_", "DJANGO_"))}


class Server:
    """A `wakeline up`, or with `start("web")` and the like one role.

    Upper-case arguments are settings, without WAKELINE_. Lower-case ones go to `subprocess`.
    """

    def __init__(self, data_dir, port=None, program=WAKELINE, **settings):
        self.data_dir = data_dir
        self.program = program
        self.port = port or free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.log_path = data_dir.with_name(f"{data_dir.name}-{self.port}.log")
        self.options = {name: settings.pop(name) for name in list(settings) if name.islower()}
        named = {f"WAKELINE_{name}": str(value) for name, value in {"DATA_DIR": data_dir, **settings}.items()}
        self.env = {**clean_environment(), **named}
        self.process = None

    def start(self, role="up", *arguments):
        address = ["--port", str(self.port)] if role in ("up", "web") else []
        with self.log_path.open("a") as log:
            command = [*self.program, role, *address, *arguments]
            self.process = subprocess.Popen(command, env=self.env, stdout=log, stderr=log, **self.options)
        return self

    def health(self):
        try:
            return httpx.get(f"{self.url}/api/health", timeout=10, verify=False)
        except httpx.TransportError:
            return None

    def wait_until_healthy(self):
        def healthy():
            if self.process.poll() is not None:
                raise RuntimeError(f"The server ended:\n{self.log}")
            reply = self.health()
            assert reply is not None and reply.status_code == 200, f"{reply and reply.text}\n{self.log}"
            return True

        wait_for(healthy, timeout=180, every=0.1)
        return self

    def stop(self):
        if self.process:
            self.process.terminate()
            return self.process.wait(90)

    def run(self, *arguments, input=None, check=True):
        """Runs a command such as `key create` against this server."""
        result = subprocess.run(
            [*self.program, *arguments], env=self.env, input=input, capture_output=True, text=True, **self.options
        )
        assert not check or result.returncode == 0, result.stdout + result.stderr
        return result

    def pid(self, name):
        """The process id of web, worker, scheduler, postgres or redis."""
        return json.loads((self.data_dir / "processes.json").read_text())[name]["pid"]

    @property
    def log(self):
        return self.log_path.read_text(errors="replace")

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.stop()
