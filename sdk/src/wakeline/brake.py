"""Decides whether a run may take its next step, from its limits and the server's latest orders."""

from __future__ import annotations

import re
import threading
import time
from typing import TYPE_CHECKING, Any

import msgspec

from wakeline.errors import Contained

if TYPE_CHECKING:
    from wakeline.spans import Meter, Run

MAX_WAIT_S = 0.25
# Without news a block is dropped, so that an agent runs on while the server is away.
BLOCK_LIFE_S = 5
POLL_S = 0.45
METERED_POLL_S = 0.1  # a run's cost comes from the server, so this is part of a cost limit's overshoot
# Between runs too an order must be known within 2 s. After a long rest, the process asks again as a new one would.
IDLE_POLL_S = 1.4
REST_AFTER_S = 300
MAX_ASKED_USERS = 10_000  # the server reads no more


class _Limits(msgspec.Struct):
    steps: float | None = None
    tokens: float | None = None
    cost_usd: float | None = None
    seconds: float | None = None


class _Block(msgspec.Struct):
    reason: str
    seconds_left: float = BLOCK_LIFE_S
    agent: str | None = None
    model: str | None = None  # a regular expression
    users: set[str] | None = None

    def covers(self, run: Run, model: str) -> bool:
        return (
            self.agent in (None, run.agent)
            and (self.users is None or run.user_id in self.users)
            and (self.model is None or re.fullmatch(self.model, model, re.IGNORECASE) is not None)
        )


class _Orders(msgspec.Struct):
    stop: dict[str, str] = {}
    costs: dict[str, float] = {}
    limits: dict[str, _Limits] = {}
    blocks: list[_Block] = []


class Brake:
    def __init__(self) -> None:
        self.runs: set[Run] = set()  # those with an open span
        self._orders = _Orders()
        self._heard_at = 0.0
        self._heard = threading.Condition()
        self._contacted = False
        self._rest_at = 0.0
        self._silent = False  # the last request, or wait, got no answer
        self._asked_users: set[str] = set()
        self._reading = Contained("reading the server's stop orders")

    def admit(self, run: Run) -> None:
        if not self.runs and time.monotonic() > self._rest_at:
            self._contacted = False
        self.runs.add(run)

    def release(self, run: Run) -> None:
        self._rest_at = time.monotonic() + REST_AFTER_S
        self.runs.discard(run)

    def needs_news(self, run: Run) -> bool:
        """Whether a budget may be exhausted for this run without our knowing."""
        if self._silent:
            return False
        if not self._contacted:
            return True
        unasked = run.user_id is not None and run.user_id not in self._asked_users
        return unasked and any(block.users is not None for block in self._orders.blocks)

    def refusal(self, run: Run, meters: tuple[Meter, ...], model: str | None) -> str | None:
        """Why the run may not start this model call or, with no `model`, this node."""
        if model is not None and self.needs_news(run):
            run.client.sender.hurry()
            with self._heard:
                if not self._heard.wait_for(lambda: not self.needs_news(run), MAX_WAIT_S):
                    self._silent = self._contacted = True
        if run.stop_order:
            return run.stop_order
        for meter in meters:
            if (limits := self._limits(run, meter)) and (reason := _exceeded(run, meter, limits, model is None)):
                return reason
        if model is not None:
            age_s = time.monotonic() - self._heard_at
            for block in self._orders.blocks:
                if age_s < min(block.seconds_left, BLOCK_LIFE_S) and block.covers(run, model):
                    return block.reason
        return None

    def poll_interval_s(self) -> float | None:
        if runs := self.runs.copy():
            return METERED_POLL_S if not self._silent and any(map(self._is_metered, runs)) else POLL_S
        return IDLE_POLL_S if time.monotonic() < self._rest_at else None

    def ask(self) -> dict[str, list[str]]:
        runs = self.runs.copy()
        users = dict.fromkeys(run.user_id for run in runs if run.user_id)
        for block in self._orders.blocks:
            users.update(dict.fromkeys(block.users or ()))
        return {
            "runs": list({run.trace_id for run in runs}),
            "metered": list({run.trace_id for run in runs if self._is_metered(run)}),
            "users": list(users)[:MAX_ASKED_USERS],
        }

    def hear(self, ask: dict[str, list[str]], answer: dict[str, Any] | None) -> None:
        if answer is not None:
            with self._reading:
                self._orders = orders = msgspec.convert(answer, _Orders, strict=False)
                self._heard_at = time.monotonic()
                for run in self.runs.copy():
                    run.stop_order = run.stop_order or orders.stop.get(run.trace_id)
                    run.cost_usd = orders.costs.get(run.trace_id, run.cost_usd)
        with self._heard:
            self._asked_users = set(ask["users"])
            self._contacted, self._silent = True, answer is None
            self._heard.notify_all()

    def _limits(self, run: Run, meter: Meter) -> dict[str, float]:
        """The lower of the limits given to `watch` and those set on the server, which cover the whole run."""
        ordered = self._orders.limits.get(run.agent) if meter is run.meters[0] else None
        if ordered is None:
            return meter.limits
        given = {name: value for name, value in msgspec.structs.asdict(ordered).items() if value is not None}
        return meter.limits | {name: min(value, meter.limits.get(name, value)) for name, value in given.items()}

    def _is_metered(self, run: Run) -> bool:
        return any("cost_usd" in self._limits(run, meter) for meter in run.meters)


def _exceeded(run: Run, meter: Meter, limits: dict[str, float], is_step: bool) -> str | None:
    used = {
        "steps": meter.steps if is_step else 0,  # the last step that is allowed may still call its model
        "tokens": meter.tokens,
        "cost_usd": run.cost_usd - meter.earlier_cost_usd,
        "seconds": time.monotonic() - meter.started_at,
    }
    for name, limit in limits.items():
        if used[name] >= limit:
            amount = f"{limit:,f}".rstrip("0").rstrip(".")
            return f"The run reached its limit of {'$' + amount if name == 'cost_usd' else f'{amount} {name}'}."
    return None
