"""Starts processes, restarts those that die, and stops them all."""

import ctypes
import json
import logging
import multiprocessing
import os
import signal
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from multiprocessing.process import BaseProcess
from pathlib import Path

import psutil
from setproctitle import setproctitle

from wakeline_server.errors import SetupError
from wakeline_server.local.directory import write_json

log = logging.getLogger("wakeline")

STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
MAX_RESTART_DELAY_S = 8.0
# A child that lived this long was working, so its next restart is immediate.
STEADY_AFTER_S = 10.0
PR_SET_PDEATHSIG = 1


@dataclass
class Child:
    name: str
    run: Callable[[], object]
    stop_signal: int = signal.SIGTERM
    stop_within_s: float = 8
    process: BaseProcess | None = None
    started_at: float = 0
    restart_delay_s: float = 0
    restart_at: float = 0


class Supervisor:
    """Children are forked, so they start at once and share the server's code. It must stay single-threaded."""

    def __init__(self, data_dir: Path) -> None:
        self.record = data_dir / "processes.json"
        self.children: list[Child] = []

    def __enter__(self) -> "Supervisor":
        self._end_leftovers()
        return self

    def __exit__(self, *_: object) -> None:
        # A second Ctrl-C must not leave Postgres running with nobody to stop it.
        handlers = {number: signal.signal(number, signal.SIG_IGN) for number in STOP_SIGNALS}
        for child in reversed(self.children):
            if child.process:
                self._stop(child.process, child)
        self.record.unlink(missing_ok=True)
        for number, handler in handlers.items():
            signal.signal(number, handler)

    def start(self, child: Child) -> BaseProcess:
        if child not in self.children:
            self.children.append(child)
        child.process = multiprocessing.get_context("fork").Process(target=_become, args=[child], name=child.name)
        child.process.start()
        child.started_at = time.monotonic()
        running = [(each, psutil.Process(each.process.pid)) for each in self.children if _is_running(each)]
        write_json(
            self.record,
            {
                each.name: {"pid": process.pid, "created": process.create_time(), "stop_signal": each.stop_signal}
                for each, process in running
            },
        )
        return child.process

    def run_once(self, name: str, run: Callable[[], object]) -> None:
        """Runs a step in a child, so that its threads, connections and memory don't stay in this process."""
        child = Child(name, run)
        process = self.start(child)
        process.join()
        self.children.remove(child)
        if process.exitcode:
            raise SystemExit(1)

    def watch(self) -> None:
        """Keeps every child running, until a signal raises."""
        while True:
            time.sleep(0.25)
            for child in self.children:
                if child.process and not child.process.is_alive():
                    self._note_death(child.process, child)
                if not child.process and child.restart_at <= time.monotonic():
                    self.start(child)

    def _note_death(self, process: BaseProcess, child: Child) -> None:
        _kill_group(process.pid)
        steady = time.monotonic() - child.started_at > STEADY_AFTER_S
        child.restart_delay_s = 0 if steady else min(max(2 * child.restart_delay_s, 0.25), MAX_RESTART_DELAY_S)
        child.restart_at = time.monotonic() + child.restart_delay_s
        child.process = None
        log.error("%s ended with code %s. Starting it again.", child.name, process.exitcode)

    def _stop(self, process: BaseProcess, child: Child) -> None:
        if process.pid and process.is_alive():
            os.kill(process.pid, child.stop_signal)
            deadline = time.monotonic() + child.stop_within_s
            while process.is_alive() and time.monotonic() < deadline:
                time.sleep(0.01)
        _kill_group(process.pid)
        process.join()

    def _end_leftovers(self) -> None:
        """Ends the children of a supervisor that was killed. The start time tells them from a reused process id."""
        leftovers = json.loads(self.record.read_bytes()) if self.record.exists() else {}
        for leftover in reversed(leftovers.values()):
            with suppress(psutil.NoSuchProcess, psutil.AccessDenied):
                process = psutil.Process(leftover["pid"])
                if process.create_time() != leftover["created"]:
                    continue
                process.send_signal(leftover["stop_signal"])
                deadline = time.monotonic() + 10
                while process.status() != psutil.STATUS_ZOMBIE and time.monotonic() < deadline:
                    time.sleep(0.02)
                _kill_group(process.pid)


def end_with_parent(stop_signal: int) -> None:
    """Asks Linux to signal this process when its parent dies. Elsewhere, the next start ends it."""
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, int(stop_signal))


def _is_running(child: Child) -> bool:
    return child.process is not None and child.process.is_alive()


def _kill_group(pid: int | None) -> None:
    if pid:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(pid, signal.SIGKILL)


def _become(child: Child) -> None:
    # Its own session keeps Ctrl-C from reaching it: the supervisor stops children in order.
    os.setsid()
    for number in STOP_SIGNALS:
        signal.signal(number, signal.SIG_DFL)
    end_with_parent(child.stop_signal)
    setproctitle(f"wakeline {child.name}")
    try:
        child.run()
    except SetupError as error:
        error.show()
        raise SystemExit(1) from None
