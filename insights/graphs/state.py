"""What one step did to the state.

A node's span holds the state before it and the update that it returned. Only the graph knows how updates are merged,
so the state after it is read from the input of the next step, or from the graph's output.
"""

from collections.abc import Iterator
from itertools import islice
from typing import Any, Literal

import msgspec
from msgspec import Struct

from traces import shape
from traces.runs import Run
from traces.spans import Span
from traces.values import as_json

MAX_CHANGES = 200  # more can't be read as a list; the whole values are still given
MAX_DEPTH = 8  # deeper values are compared whole
SENT = b"__pregel_push"  # LangGraph's trigger for a `Send`, whose input is a payload and not the state

Json = msgspec.Raw


class StateChange(Struct):
    path: str
    kind: Literal["added", "removed", "changed", "wrote"]  # "wrote": the update, where its result is not known
    before: Any
    after: Any


class StepState(Struct):
    span_id: str
    node: str
    before: Any
    update: Any
    after: Any
    changes: list[StateChange]
    more_changes: bool


def step_state(run: Run, span_id: str) -> StepState | None:
    for steps in shape.invocations(run.spans):
        for number, step in enumerate(steps):
            for span in step:
                if span.report.span_id == span_id:
                    return _state(run, span, steps[number + 1] if number + 1 < len(steps) else [])
    return None


def _state(run: Run, span: Span, following: list[Span]) -> StepState:
    content = run.content(span.report.span_id)
    before, update = as_json(content.input), as_json(content.output)
    after = _state_after(run, span, following) if span.report.outcome == "ok" else None
    known_before = None if SENT in (content.attributes or b"") else before
    changes = list(islice(step_changes(known_before, update, after), MAX_CHANGES + 1))
    more = len(changes) > MAX_CHANGES
    return StepState(span.report.span_id, span.node or "", before, update, after, changes[:MAX_CHANGES], more)


def _state_after(run: Run, span: Span, following: list[Span]) -> Json | None:
    if not following:
        graph = run.by_id.get(span.report.parent_id or "")
        return as_json(run.content(graph.report.span_id).output) if graph else None
    names = [node.node for node in following]
    reader = next((node for node in following if names.count(node.node) == 1), None)
    content = run.content(reader.report.span_id) if reader else None
    return None if not content or SENT in (content.attributes or b"") else as_json(content.input)


def step_changes(before: Json | None, update: Json | None, after: Json | None) -> Iterator[StateChange]:
    """Only keys that this node wrote: a parallel node's writes are its own, and a node may see only some keys."""
    old, new = _members(before, dict), _members(after, dict) or {}
    written = _written(update, old or {})
    if written is None:
        if update is not None and bytes(update) != b"null":
            yield StateChange("", "wrote", None, update)
        return
    for key, value in written.items():
        if old is None or key not in new:
            yield StateChange(key, "wrote", None, value)
        else:
            yield from _differences(key, old.get(key), new[key], MAX_DEPTH)


def _written(update: Json | None, state: dict[str, Json]) -> dict[str, Json] | None:
    """The keys of an update, also of one that is wrapped in a `Command`."""
    items = _members(update, list)
    members: dict[str, Json] | None = _members(items[0] if items and len(items) == 1 else update, dict)
    if (
        members
        and members.keys() <= {"graph", "update", "resume", "goto"} - state.keys()
        and members.keys() & {"goto", "update"}
    ):
        return _members(members.get("update"), dict) or {}
    return members


def _differences(path: str, old: Json | None, new: Json | None, depth: int) -> Iterator[StateChange]:
    if old == new:
        return
    if old is None or new is None:
        yield StateChange(path, "added" if old is None else "removed", old, new)
        return
    for kind in (dict, list) if depth else ():
        olds, news = _members(old, kind), _members(new, kind)
        if olds is None or news is None:
            continue
        if kind is list:
            olds, news = _align(olds, news)
        for key in {**olds, **news}:
            inner = f"{path}[{key}]" if kind is list else f"{path}.{key}"
            yield from _differences(inner, olds.get(key), news.get(key), depth - 1)
        return
    yield StateChange(path, "changed", old, new)


def _align(olds: list[Json], news: list[Json]) -> tuple[dict[int, Json], dict[int, Json]]:
    """By position, except that a list trimmed at the front shows as such and not as every item changed."""
    trimmed = olds.index(news[0]) if news and news[0] in olds else 0
    return dict(enumerate(olds)), dict(enumerate(news, trimmed))


def _members(value: Json | None, kind: type) -> Any:
    """One level of an object or array, its values left as text so that numbers keep their digits."""
    try:
        return (
            None if value is None else msgspec.json.decode(value, type=dict[str, Json] if kind is dict else list[Json])
        )
    except msgspec.ValidationError:
        return None
