"""Back-fills a thread's steps and status from its checkpoints, whichever checkpointer keeps them."""

from __future__ import annotations

from datetime import datetime
from itertools import pairwise
from typing import TYPE_CHECKING, Any, NamedTuple

from wakeline import contexts, lifecycle, outcomes
from wakeline.ids import digest
from wakeline.spans import UNNAMED_GRAPH
from wakeline.watching import METADATA_KEY, START, watches

if TYPE_CHECKING:
    from wakeline.client import Client


class Checkpoint(NamedTuple):
    snapshot: Any  # LangGraph's StateSnapshot
    subgraphs: dict[str, list[Checkpoint]]  # by task id

    @property
    def id(self) -> str:
        return str(self.snapshot.config["configurable"]["checkpoint_id"])

    @property
    def time_us(self) -> int:
        return round(datetime.fromisoformat(self.snapshot.created_at).timestamp() * 1e6)


def backfill(graph: Any, thread_id: object, *, before: datetime | None = None) -> list[str]:
    """Send the past runs of a thread, read through the checkpointer that `graph` was compiled with.

    Returns their trace ids, which are the same each time. `before` leaves out runs that started at or after it.
    """

    def read(config: Any) -> list[Checkpoint]:
        return [
            Checkpoint(each, {task.id: read(task.state) for task in _with_subgraph(each)})
            for each in list(graph.get_state_history(config))
        ]

    return _send(graph, str(thread_id), read({"configurable": {"thread_id": thread_id}}), before)


async def abackfill(graph: Any, thread_id: object, *, before: datetime | None = None) -> list[str]:
    """`backfill` for an asynchronous checkpointer."""

    async def read(config: Any) -> list[Checkpoint]:
        history = [Checkpoint(each, {}) async for each in graph.aget_state_history(config)]
        for snapshot, subgraphs in history:
            subgraphs.update({task.id: await read(task.state) for task in _with_subgraph(snapshot)})
        return history

    return _send(graph, str(thread_id), await read({"configurable": {"thread_id": thread_id}}), before)


def _with_subgraph(snapshot: Any) -> list[Any]:
    return [task for task in snapshot.tasks if isinstance(task.state, dict)]


def _send(graph: Any, thread_id: str, newest_first: list[Checkpoint], before: datetime | None) -> list[str]:
    client = lifecycle.client
    if client is None:
        return []
    context = contexts.current.get()
    watch = watches.get((graph.config or {}).get("metadata", {}).get(METADATA_KEY))
    root = {"name": graph.name or UNNAMED_GRAPH, "kind": "agent", "thread_id": thread_id}
    root["tags"] = sorted({"backfill", *map(str, context.get("tags", ()))})
    if agent := context.get("agent") or (watch and watch.agent(client.settings.service)):
        root["agent"] = str(agent)
    sent = []
    for run in _runs(client, graph, thread_id, _lineage(newest_first)):
        if before is None or run.started_us < before.timestamp() * 1e6:
            user_id = context.get("user_id") or run.user_id
            for event in run.events(root | ({"user_id": str(user_id)} if user_id else {})):
                client.send(event, essential=True)
            sent.append(run.trace_id)
    return sent


def _lineage(newest_first: list[Checkpoint]) -> list[Checkpoint]:
    """The checkpoints that led to the newest, oldest first. Branches left behind by time travel are not its history."""
    line: list[Checkpoint] = []
    for checkpoint in newest_first:
        parent = line[-1].snapshot.parent_config if line else None
        if not line or (parent and parent["configurable"]["checkpoint_id"] == checkpoint.id):
            line.append(checkpoint)
    # A fork is a copy of its parent, whose next step it runs again.
    forked = {parent.id for each, parent in pairwise(line) if each.snapshot.metadata["source"] == "fork"}
    return [each for each in reversed(line) if each.id not in forked]


class _PastRun:
    def __init__(self, client: Client, trace_id: str, started_us: int, first: Checkpoint, resumed: bool) -> None:
        self.client, self.trace_id, self.started_us, self.resumed = client, trace_id, started_us, resumed
        self.user_id = first.snapshot.metadata.get("user_id")
        self.input = next((task.result for task in first.snapshot.tasks if task.name == START), None)
        self.output: Any = None
        self.ended_us = started_us
        self.outcome = outcomes.OK
        self._steps: list[dict[str, Any]] = []

    def add(self, at: Checkpoint, task: Any, until_us: int, outcome: outcomes.Outcome, parent: Any = None) -> None:
        """One execution of a node. A checkpoint tells when a step ended, so its nodes share their times."""
        namespace = f"{parent['checkpoint_ns']}|" if parent else ""
        started_us = min(max(at.time_us, self.started_us), until_us)
        event = self._event(
            digest(self.trace_id, task.id), started_us, until_us, outcome, at.snapshot.values, task.result
        )
        event.update(name=task.name, kind="node", parent_id=parent["span_id"] if parent else self.trace_id)
        event.update(node=task.name, step=at.snapshot.metadata["step"] + 1)
        event["checkpoint_ns"] = f"{namespace}{task.name}:{task.id}"
        if outcome.status != "ok":
            event.pop("output", None)
        self._steps.append(event)
        inner = _lineage(at.subgraphs.get(task.id, []))
        for checkpoint, following in zip(inner, [*inner[1:], None], strict=False):
            for each in checkpoint.snapshot.tasks:
                if each.name == START:
                    continue
                paused = outcome.status == "interrupted" and each.interrupts
                if following and not paused and self.started_us <= following.time_us <= until_us:
                    self.add(checkpoint, each, following.time_us, outcomes.OK, event)
                elif paused or (not following and each.error):
                    self.add(checkpoint, each, until_us, _trouble(each), event)
        self.ended_us = max(self.ended_us, until_us)

    def events(self, root: dict[str, Any]) -> list[dict[str, Any]]:
        event = self._event(self.trace_id, self.started_us, self.ended_us, self.outcome, self.input, self.output)
        return [*self._steps, event | root | {"resumed": self.resumed}]

    def _event(
        self, span_id: str, started_us: int, ended_us: int, outcome: outcomes.Outcome, given: Any, result: Any
    ) -> dict[str, Any]:
        event = {"type": "end", "trace_id": self.trace_id, "span_id": span_id, "status": outcome.status}
        contents = {"input": given, "output": result}
        return {
            **event,
            "started_at": started_us,
            "ended_at": ended_us,
            **{name: self.client.content(value) for name, value in contents.items() if value is not None},
            **({"message": outcomes.as_text(self.client.plain(outcome.message))} if outcome.message else {}),
        }


def _trouble(task: Any) -> outcomes.Outcome:
    if task.error is None:
        return outcomes.asking([interrupt.value for interrupt in task.interrupts])
    text = task.error if isinstance(task.error, str) else repr(task.error)  # checkpointers keep an error's repr
    return outcomes.Outcome("stopped" if text.startswith("Halt(") else "error", text)


def _latest_us(checkpoint: Checkpoint, task: Any) -> int:
    """The last sign of life of a task that didn't finish: for a subgraph, the checkpoint at which it stood."""
    for inner in _lineage(checkpoint.subgraphs.get(task.id, [])):
        if troubled := [each for each in inner.snapshot.tasks if each.interrupts or each.error]:
            return _latest_us(inner, troubled[0])
    return checkpoint.time_us


def _pauses_between(graph: Any, done: list[str], coming: list[str]) -> bool:
    """A checkpoint doesn't say why its run went no further, but the graph says where it pauses."""
    sides = ((graph.interrupt_after_nodes, done), (graph.interrupt_before_nodes, coming))
    return any(declared == "*" or name in declared for declared, names in sides for name in names)


def _runs(client: Client, graph: Any, thread_id: str, line: list[Checkpoint]) -> list[_PastRun]:
    """A run starts with each input, and again after each interrupt or error that the thread got past."""
    runs: list[_PastRun] = []
    names: list[str] = []
    for checkpoint, following in zip(line, [*line[1:], None], strict=False):
        snapshot = checkpoint.snapshot
        if not runs or snapshot.metadata["source"] == "input":
            runs.append(_PastRun(client, digest(thread_id, checkpoint.id), checkpoint.time_us, checkpoint, False))
        run = runs[-1]
        tasks = [task for task in snapshot.tasks if task.name != START]
        previous, names = names, [task.name for task in tasks]
        troubled = [task for task in tasks if task.interrupts or task.error]
        finished = following if following and following.snapshot.metadata["source"] in ("loop", "fork") else None
        if run.outcome is outcomes.OK:
            run.output = snapshot.values
            for task in troubled:
                run.outcome = _trouble(task)
                run.add(checkpoint, task, _latest_us(checkpoint, task), run.outcome)
            if names and not troubled and _pauses_between(graph, previous, names):
                run.outcome = outcomes.pausing(names)
            elif names and not troubled and not finished:
                run.outcome = outcomes.Outcome("cancelled", f"Ended before {', '.join(dict.fromkeys(names))}")
            for task in tasks:
                if (troubled or not finished) and task not in troubled and task.result is not None:
                    run.add(checkpoint, task, checkpoint.time_us, outcomes.OK)
        if finished:
            if run.outcome is not outcomes.OK:
                # No checkpoint says when the person answered, so the resumed run starts where its first step ended.
                inner = [each.time_us for task in troubled for each in checkpoint.subgraphs.get(task.id, [])]
                started_us = min([finished.time_us, *(time_us for time_us in inner if time_us > run.ended_us)])
                run = _PastRun(client, digest(thread_id, checkpoint.id, "resumed"), started_us, checkpoint, True)
                runs.append(run)
                tasks = troubled or tasks
            for task in tasks:
                run.add(checkpoint, task, finished.time_us, outcomes.OK)
    return runs
