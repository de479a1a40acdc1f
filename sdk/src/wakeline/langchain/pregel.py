"""Two facts that LangGraph tells no callback: which node led to which, and that a run paused at a static interrupt.

Both are read, never written, from the graph's running loop, found in the frame that announced the run. Where a
version of LangGraph keeps them elsewhere the run is still traced, and the server infers edges from the steps.
"""

from __future__ import annotations

import sys
import threading
from collections import defaultdict
from types import FrameType
from typing import Any

from wakeline.outcomes import Outcome, pausing

START = "__start__"
SENDS, PUSHED = "__pregel_tasks", "__pregel_push"


def calling_graph() -> GraphRun | None:
    """The graph whose `stream` or `astream` is announcing its start, if it is one that does."""
    frame: FrameType | None = sys._getframe(1)
    while frame and frame.f_globals.get("__name__", "").startswith(("wakeline.", "langchain_core.callbacks.")):
        frame = frame.f_back
    if frame and frame.f_code.co_name in ("stream", "astream"):
        is_graph = frame.f_globals.get("__name__", "").startswith("langgraph.pregel")
        return GraphRun(frame) if is_graph else None
    return None


class GraphRun:
    def __init__(self, frame: FrameType) -> None:
        self.resumed = False
        self.paused: Outcome | None = None  # by a node's interrupt
        self._frame = frame
        self._found_loop: Any = None
        self._lock = threading.Lock()
        self._step: int | None = None
        self._tasks: list[Any] = []
        self._writers: defaultdict[str, set[str]] = defaultdict(set)  # by channel, until a node is triggered by it
        self._after: dict[str, list[str]] = {}  # by task id, for this step

    def configurable(self) -> dict[str, Any]:
        return dict(self._frame.f_locals.get("config", {}).get("configurable", {}))

    def after(self, step: int, task_id: str) -> list[str] | None:
        """The nodes whose edges, branches, commands or sends started this task."""
        with self._lock:
            if step != self._step:
                self._enter(step)
            return self._after.get(task_id)

    def pause(self) -> Outcome | None:
        """What the graph is waiting for, now that it has returned."""
        if self.paused is None and getattr(self._loop(), "status", None) in ("interrupt_before", "interrupt_after"):
            waiting = [task.name for task in self._loop().tasks.values() if not task.writes]
            return pausing(waiting) if waiting else None
        return self.paused

    def _loop(self) -> Any:
        if self._found_loop is None:
            self._found_loop = self._frame.f_locals.get("loop")
        return self._found_loop

    def _enter(self, step: int) -> None:
        first, self._step = self._step is None, step
        senders: dict[tuple[str, int], list[str]] = defaultdict(list)
        for task in self._tasks:
            for channel, value in task.writes:
                if channel == SENDS:
                    senders[value.node, id(value.arg)].append(task.name)
                else:
                    self._writers[channel].add(task.name)
        self._tasks = list(getattr(self._loop(), "tasks", {}).values())
        self._after = {}
        for task in self._tasks:
            if first and not self.resumed:
                sources = {START}
            elif task.path[0] != PUSHED:
                sources = {name for channel in task.triggers for name in self._writers.pop(channel, ())}
            elif sent := senders.get((task.name, id(task.input))):
                sources = {sent.pop(0)}
            else:  # its argument was turned into the node's input schema
                sources = {name for (node, _), names in senders.items() if node == task.name for name in names}
            if sources:
                self._after[task.id] = sorted(sources)
