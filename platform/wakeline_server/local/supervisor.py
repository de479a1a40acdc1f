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
from dataclasses import dataclass, field
from multiprocessing.process import BaseProcess
from pathlib import Path
from typing import Any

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


class Stopped(KeyboardInterrupt):
    """The operator asked this process to end."""


@dataclass
class Child:
    name: str
    run: Callable[[], object]
    stop_signal: int = signal.SIGTERM
    stop_within_s: float = 8
    is_service: bool = False
    process: BaseProcess | None = None
    identity: dict[str, Any] = field(default_factory=dict)
    started_at: float = 0
    restart_delay_s: float = 0
    restart_at: float = 0


class Supervisor:
    """Children are forked, so they start at once and share the server's code. It must stay single-threaded."""

    def __init__(self, record: Path | None = None) -> None:
        """With a record of its children, it can end those that a killed supervisor left behind."""
        self.record = record
        self.children: list[Child] = []

    def __enter__(self) -> Supervisor:
        if self.record and self.record.exists():
            _end_leftovers(json.loads(self.record.read_bytes()))
        for number in STOP_SIGNALS:
            # Under nohup, a hang-up stays ignored.
            if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:
                signal.signal(number, _leave)
        return self

    def __exit__(self, *_: object) -> None:
        # A second Ctrl-C must not leave Postgres running with nobody to stop it.
        for number in STOP_SIGNALS:
            signal.signal(number, signal.SIG_IGN)
        # The services go last, so that requests and tasks in flight can finish.
        _stop([child for child in self.children if not child.is_service])
        _stop([child for child in self.children if child.is_service])
        if self.record:
            self.record.unlink(missing_ok=True)

    def start(self, child: Child) -> BaseProcess:
        if child not in self.children:
            self.children.append(child)
        process = multiprocessing.get_context("fork").Process(target=_become, args=[child], name=child.name)
        # Until both sides have taken note of the fork, a stop signal has to wait.
        signal.pthread_sigmask(signal.SIG_BLOCK, STOP_SIGNALS)
        try:
            process.start()
            child.process, child.started_at = process, time.monotonic()
            child.identity = {"pid": process.pid, "created": _creation_time(process.pid), "signal": child.stop_signal}
        finally:
            signal.pthread_sigmask(signal.SIG_UNBLOCK, STOP_SIGNALS)
        if self.record:
            # A full disk must not keep a child from being restarted.
            with suppress(OSError):
                write_json(self.record, {each.name: each.identity for each in self.children})
        return process

    def run_once(self, name: str, run: Callable[[], object]) -> None:
        """Runs a step in a child, so that its threads, connections and memory don't stay in this process."""
        child = Child(name, run)
        process = self.start(child)
        process.join()
        self.children.remove(child)
        if process.exitcode:
            raise SystemExit(1)

    def keep_running(self, children: list[Child]) -> None:
        """Starts these children, and restarts any child that dies until a signal raises Stopped."""
        for child in children:
            self.start(child)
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


def _leave(*_: object) -> None:
    raise Stopped


def _stop(children: list[Child]) -> None:
    began = time.monotonic()
    for child in children:
        if child.process and child.process.pid and child.process.is_alive():
            os.kill(child.process.pid, child.stop_signal)
    for child in children:
        if child.process:
            while child.process.is_alive() and time.monotonic() < began + child.stop_within_s:
                time.sleep(0.01)
            _kill_group(child.process.pid)
            child.process.join()


def _creation_time(pid: int | None) -> float | None:
    """Tells a living process from a dead one, and from a later one with the same id."""
    with suppress(psutil.Error):
        process = psutil.Process(pid)
        if process.status() != psutil.STATUS_ZOMBIE:
            return process.create_time()
    return None


def _end_leftovers(identities: dict[str, dict[str, Any]]) -> None:
    for each in reversed(identities.values()):
        if each["created"] and _creation_time(each["pid"]) == each["created"]:
            with suppress(ProcessLookupError):
                os.kill(each["pid"], each["signal"])
            deadline = time.monotonic() + Child.stop_within_s
            while _creation_time(each["pid"]) and time.monotonic() < deadline:
                time.sleep(0.02)
            _kill_group(each["pid"])


def end_with_parent(stop_signal: int) -> None:
    """Asks Linux to signal this process when its parent dies. Elsewhere, the next start ends it."""
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, int(stop_signal))


def _kill_group(pid: int | None) -> None:
    if pid:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(pid, signal.SIGKILL)


def _become(child: Child) -> None:
    # Its own session keeps Ctrl-C from reaching it: the supervisor stops children in order.
    os.setsid()
    for number in STOP_SIGNALS:
        signal.signal(number, signal.SIG_DFL)
    signal.pthread_sigmask(signal.SIG_UNBLOCK, STOP_SIGNALS)
    end_with_parent(child.stop_signal)
    setproctitle(f"wakeline {child.name}")
    try:
        child.run()
    except SetupError as error:
        error.show()
        raise SystemExit(1) from None
    except Exception:
        log.exception("%s failed.", child.name)
        raise SystemExit(1) from None
