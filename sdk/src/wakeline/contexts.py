"""Who and what a run is for, said once around any code."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from typing import Any

from wakeline.errors import Contained

current: ContextVar[Mapping[str, Any]] = ContextVar("wakeline_context", default={})  # noqa: B039 - never changed
_reading = Contained("reading the tags and metadata of a context")


@contextmanager
def context(
    *,
    user_id: object = None,
    thread_id: object = None,
    agent: str | None = None,
    tags: Iterable[str] = (),
    metadata: Mapping[str, Any] | None = None,
    traceparent: str | None = None,
    clock: Callable[[], float] | None = None,
) -> Iterator[None]:
    """Say these of every run inside. An inner context adds to the outer one's tags and metadata.

    `traceparent` is a W3C header whose trace the runs join. `clock` gives seconds since the epoch, for replayed or
    simulated runs: their spans are sent only once finished, and nothing stops them.
    """
    given = {"user_id": user_id, "thread_id": thread_id, "agent": agent, "traceparent": traceparent, "clock": clock}
    said = combine(current.get(), given)
    with _reading:
        said = combine(said, {"tags": [tags] if isinstance(tags, str) else tags or (), "metadata": metadata})
    token = current.set(said)
    try:
        yield
    finally:
        with suppress(ValueError):  # a generator may be closed from another context than the one it started in
            current.reset(token)


def combine(outer: Mapping[str, Any], inner: Mapping[str, Any]) -> dict[str, Any]:
    return {
        **outer,
        **{name: value for name, value in inner.items() if value is not None},
        "tags": [*outer.get("tags", ()), *inner.get("tags", ())],
        "metadata": {**outer.get("metadata", {}), **(inner.get("metadata") or {})},
    }
