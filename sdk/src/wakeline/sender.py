"""The one background thread: it sends batches, heartbeats and the brake's questions, and retries."""

import sys
import threading
import time
from time import sleep  # bound here, since a host's tests often replace `time.sleep`
from typing import Any

import msgspec

from wakeline.brake import Brake
from wakeline.errors import Contained, log
from wakeline.outbox import Item, Outbox, sections
from wakeline.snapshot import dumps
from wakeline.transport import Reply, Transport

LINGER_S = 0.05  # gathers a step's events into one request, well within the 100 ms that a live view allows
HEARTBEAT_S = 0.4
BACKLOG = 500  # events; with this many there is nothing to linger for
# A host that keeps releasing and retaking the GIL, as `uuid4` does, can keep it from the sender for seconds.
# So once the sender is overdue, whoever adds an event steps aside briefly, as often as Python switches threads.
OVERDUE_S, STEP_ASIDE_S, SWITCH_S = 0.1, 0.0001, 0.005
FIRST_BACKOFF_S = 0.1
MAX_BACKOFF_S = 5
MAX_RETRY_AFTER_S = 30
# A server that is away answers 502 to 504 or not at all. A steady 500 may be the fault of the batch.
MAX_SERVER_ERRORS = 10
# At exit: how long one request may take, and all of them together.
EXIT_PATIENCE_S = 2
MAX_EXIT_S = 30


class Sender:
    def __init__(self, transport: Transport, service: str, brake: Brake) -> None:
        self.outbox = Outbox()
        self._transport, self._service, self._brake = transport, service, brake
        self._work = threading.Event()  # there is something to send
        self._hurry = threading.Event()  # and somebody is waiting for it
        self._progress = threading.Condition()
        self._starting = threading.RLock()
        self._running = self._closing = False
        self._retry_at = self._beat_at = self._overdue_at = 0.0
        self._welcome_at = 0.0  # a flush cuts our own backoff short, but not the wait that the server asked for
        self._failures = self._server_errors = 0
        self._dropped_told = self._dropped_at_flush = 0
        self._complaints: set[object] = set()

    def add(self, section: str, fields: dict[str, Any], *, essential: bool) -> None:
        now = time.monotonic()
        if not self.outbox:
            self._overdue_at = now + OVERDUE_S
        elif now > self._overdue_at and not self._failures:
            self._overdue_at = now + SWITCH_S
            sleep(STEP_ASIDE_S)
        self.outbox.add(section, fields, essential)
        if not (self._work.is_set() and self._running):
            self._wake()

    def hurry(self) -> None:
        self._hurry.set()
        self._wake()

    def flush(self, timeout: float) -> bool:
        target = self.outbox.added
        if self.outbox.settled < target:
            self._retry_at = self._welcome_at
            self.hurry()
            with self._progress:
                self._progress.wait_for(lambda: self.outbox.settled >= target, timeout)
        dropped_before, self._dropped_at_flush = self._dropped_at_flush, self.outbox.dropped
        return self.outbox.settled >= target and self.outbox.dropped == dropped_before

    def close(self) -> None:
        """Send what is left for as long as the server keeps taking it, then let the thread end."""
        deadline = time.monotonic() + MAX_EXIT_S
        with self._progress:
            failures = self._failures
            while self.outbox and time.monotonic() < deadline and self._failures < failures + 2:
                self._retry_at = 0
                self.hurry()
                if not self._progress.wait(EXIT_PATIENCE_S):
                    break
        if self.outbox and not self._closing:
            log.warning("Wakeline could not send its last %d events to %s.", len(self.outbox), self._transport.url)
        self._closing = True
        self._hurry.set()
        self._work.set()

    def _wake(self) -> None:
        self._work.set()
        with self._starting:
            if not self._running and not self._closing:
                self._running = True
                try:
                    threading.Thread(target=self._run, name="wakeline-sender", daemon=True).start()
                except RuntimeError:  # the interpreter is shutting down, or the process may have no more threads
                    self._running = False
                self._close_with_worker()

    def _close_with_worker(self) -> None:
        """Children of multiprocessing and of Celery's pool end without running atexit, but they run these."""
        for name in ("multiprocessing.util", "billiard.util"):
            if module := sys.modules.get(name):
                module.Finalize(None, self.close, exitpriority=0)

    def _run(self) -> None:
        guard = Contained("sending")
        while not self._closing:
            if not self.outbox or self._failures:
                self._work.wait(0 if self.outbox else self._brake.poll_interval_s())
                self._hurry.wait(max(LINGER_S, min(self._retry_at - time.monotonic(), HEARTBEAT_S)))
            elif len(self.outbox) < BACKLOG:
                self._hurry.wait(LINGER_S)
            self._hurry.clear()
            self._work.clear()
            if not self._closing:
                with guard:
                    self._exchange()
            if len(self.outbox) < BACKLOG:
                self._overdue_at = time.monotonic() + OVERDUE_S
            with self._progress:
                self._progress.notify_all()
        self._transport.close()

    def _exchange(self) -> None:
        due = time.monotonic() >= self._retry_at
        batch = self.outbox.batch() if due else []
        if batch:
            self._deliver(batch)
        elif self._brake.poll_interval_s():
            self._post([])

    def _deliver(self, batch: list[Item]) -> bool:
        """Send `batch`, in parts if the server asks for that. False if the rest must wait for another try."""
        reply, stripped = self._post(batch), 0
        if reply.status == 413:
            if half := len(batch) // 2:
                return self._deliver(batch[:half]) and self._deliver(batch[half:])
            reply, stripped = self._post([batch[0].without_content()]), 1
        self._server_errors = self._server_errors + 1 if reply.status == 500 else 0
        if _is_passing(reply.status) and self._server_errors < MAX_SERVER_ERRORS:
            backoff_s = min(FIRST_BACKOFF_S * 2 ** min(self._failures, 10), MAX_BACKOFF_S)
            jitter = 1 + time.monotonic_ns() % 250 / 1000  # `random` would move the host's seeded sequence
            self._welcome_at = time.monotonic() + min(reply.retry_after_s, MAX_RETRY_AFTER_S)
            self._retry_at = max(time.monotonic() + backoff_s * jitter, self._welcome_at)
            self._failures += 1
            return False
        self._failures = self._server_errors = 0
        self.outbox.settle(len(batch), dropped=stripped if reply.status // 100 == 2 else len(batch))
        return True

    def _post(self, batch: list[Item]) -> Reply:
        ask, dropped = self._brake.ask(), self.outbox.dropped
        body = {"service": self._service, **sections(batch), "brake": ask}
        if ask["runs"] and time.monotonic() >= self._beat_at:
            self._beat_at = time.monotonic() + HEARTBEAT_S
            body["alive"] = ask["runs"]
        if dropped > self._dropped_told:
            body["dropped"] = dropped - self._dropped_told
        reply = self._transport.post(dumps(body))
        answer = _read(reply) if reply.status // 100 == 2 else None
        self._brake.hear(ask, answer.brake if answer else None)
        if answer:
            if "dropped" in body:
                self._complain("dropped", f"dropped {body['dropped']} events, or their content, that it couldn't send.")
            if answer.rejected:
                self._complain("rejected", f"had some events refused: {answer.rejected[0]}")
            self._dropped_told = dropped
        elif reply.status != 413:
            self._complain(_is_passing(reply.status) or reply.status, _explain(reply, self._transport.url))
        return reply

    def _complain(self, topic: object, text: str) -> None:
        if topic not in self._complaints:
            self._complaints.add(topic)
            log.warning("Wakeline %s", text)


class _Answer(msgspec.Struct):
    rejected: list[str] = []
    brake: dict[str, Any] | None = None


def _read(reply: Reply) -> _Answer | None:
    try:
        return msgspec.json.decode(reply.body, type=_Answer)
    except msgspec.DecodeError:
        return None


def _is_passing(status: int) -> bool:
    return status in (0, 408, 425, 429) or status >= 500


def _explain(reply: Reply, url: str) -> str:
    said = " ".join(reply.body[:200].decode(errors="replace").split())
    if reply.status in (401, 403):
        return f"sends nothing: {url} refused the API key ({reply.status}). WAKELINE_API_KEY needs the ingest scope."
    if _is_passing(reply.status):
        return f"can't send to {url} ({reply.status or said}). It keeps the events and tries again."
    return f"got an unexpected answer from {url}/v1/events, so check WAKELINE_URL: {reply.status} {said}"
