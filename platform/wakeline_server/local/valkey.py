"""The embedded Redis. It saves nothing, because nothing in it is needed after a restart."""

import os
import socket
import time
from pathlib import Path

from wakeline_server.errors import SetupError
from wakeline_server.local import programs
from wakeline_server.local.directory import socket_dir
from wakeline_server.local.supervisor import Child, Supervisor


def url(sockets: Path) -> str:
    return f"unix://{sockets}/redis"


class Valkey:
    variable = "WAKELINE_REDIS_URL"

    def __init__(self, data_dir: Path) -> None:
        self.log = data_dir / "redis.log"
        self.sockets = socket_dir(data_dir)
        self.url = url(self.sockets)
        self.child = Child("redis", self._serve, is_service=True)

    def bin_dir(self) -> Path:
        return programs.bin_dir(programs.VALKEY)

    def start(self, supervisor: Supervisor) -> None:
        self.log.touch(0o600)
        supervisor.start(self.child)

    def wait_until_ready(self) -> None:
        while self.child.process and self.child.process.is_alive():
            with socket.socket(socket.AF_UNIX) as probe:
                if probe.connect_ex(str(self.sockets / "redis")) == 0:
                    return
            time.sleep(0.02)
        raise SetupError(f"Redis did not start:\n{self.log.read_text(errors='replace')[-1000:]}")

    def _serve(self) -> None:
        log = os.open(self.log, os.O_WRONLY | os.O_APPEND)
        os.dup2(log, 1)
        os.dup2(log, 2)
        os.chdir(self.sockets)
        options = ["--port", "0", "--unixsocket", str(self.sockets / "redis"), "--unixsocketperm", "700", "--save", ""]
        program = str(self.bin_dir() / "valkey-server")
        os.execve(program, [program, *options], {})
