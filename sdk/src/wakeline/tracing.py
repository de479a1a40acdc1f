"""Marking your own code: the `trace` decorator and the `span` block."""

from __future__ import annotations

import functools
import sys
from collections.abc import AsyncGenerator, Callable, Generator, Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import Any, Literal, TypeVar, get_args, overload

from wakeline import lifecycle
from wakeline.errors import Contained
from wakeline.spans import NOTHING, Span, marked

Kind = Literal["agent", "node", "model", "tool", "retriever", "embedding", "other"]
KINDS = get_args(Kind)
Function = TypeVar("Function", bound=Callable[..., Any])

# A generator may never end, so only its first items are kept.
MAX_YIELDS = 10_000
MAX_YIELDED_BYTES = 4 * 2**20

_recording = Contained("recording a span")


def current_span() -> Span | None:
    """The innermost span around the caller, whether we or LangChain opened it."""
    handler = sys.modules.get("wakeline.langchain.handler")
    ours, theirs = marked.get(), handler and handler.current_span()
    return theirs if theirs and not (ours and ours.order > theirs.order) else ours


def trace_id() -> str | None:
    """The id of the trace that the caller runs in, to score it later."""
    inside = current_span()
    return inside.run.trace_id if inside else None


class span:
    """Record a block: `with wakeline.span("lookup", input=order_id) as step: step.set(output=...)`."""

    def __init__(self, name: str, *, kind: Kind = "other", input: Any = NOTHING, model: str | None = None) -> None:
        self._name, self._kind, self._input, self._model = name, kind if kind in KINDS else "other", input, model
        self._span: Span | None = None
        self._output: Any = NOTHING
        self._attributes: dict[str, Any] = {}
        self._yielded: list[Any] = []
        self._yielded_bytes = self._not_kept = 0

    @property
    def id(self) -> str | None:
        return self._span.id if self._span else None

    @property
    def trace_id(self) -> str | None:
        return self._span.run.trace_id if self._span else None

    def set(
        self,
        *,
        output: Any = NOTHING,
        attributes: Mapping[str, Any] | None = None,
        usage: Mapping[str, int] | None = None,
        model: str | None = None,
        provider: str | None = None,
        response_id: str | None = None,
        cost_usd: float | None = None,
    ) -> None:
        """Add what became known inside the block. `usage` has `input_tokens`, `output_tokens` and their details."""
        if self._span is None:
            return
        with _recording:
            if output is not NOTHING:
                self._output = output
            self._attributes.update(attributes or {})
            given = {"model": model, "provider": provider, "response_id": response_id, "cost_usd": cost_usd}
            self._span.fields.update({name: str(value) for name, value in given.items() if value is not None})
            if usage:
                self._span.fields["usage"] = {str(key): int(count) for key, count in usage.items() if count is not None}

    def __enter__(self) -> span:
        self._start()
        self._token = marked.set(self._span or marked.get())
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        with suppress(ValueError):  # a generator may be closed from another context than the one it started in
            marked.reset(self._token)
        self._end(error)

    async def __aenter__(self) -> span:
        return self.__enter__()

    async def __aexit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        self.__exit__(kind, error, traceback)

    def _start(self) -> None:
        if client := lifecycle.client:
            with _recording:
                started = Span(client, current_span(), str(self._name), self._kind)
                if self._model:
                    started.fields["model"] = str(self._model)
                if self._kind == "node":
                    started.place = {"node": started.fields["name"], "checkpoint_ns": f"{self._name}:{started.id}"}
                started.start(self._input)
                self._span = started
        self._input = NOTHING

    def _end(self, error: BaseException | None) -> None:
        if self._span:
            with _recording:
                if self._attributes:
                    self._span.fields["attributes"] = self._span.run.client.attributes(self._attributes)
                if self._yielded:
                    self._output = self._yielded + [f"[cut: {self._not_kept:,} more items]"] * bool(self._not_kept)
                self._span.end(self._output, error)

    def _keep(self, item: Any) -> None:
        if len(self._yielded) >= MAX_YIELDS or self._yielded_bytes >= MAX_YIELDED_BYTES:
            self._not_kept += 1
        elif self._span:
            with _recording:
                copy, size = self._span.run.client.copy(item)
                self._yielded.append(copy)
                self._yielded_bytes += size

    @contextmanager
    def _streaming(self) -> Iterator[None]:
        self._start()
        self._inner = self._span or marked.get()
        try:
            yield
        except BaseException as error:
            self._end(error)
            raise
        self._end(None)

    @contextmanager
    def _resumed(self) -> Iterator[None]:
        """A generator's span is current only while its body runs, not while its caller holds an item."""
        outer = marked.get()
        marked.set(self._inner)
        try:
            yield
        finally:
            self._inner = marked.get()
            marked.set(outer)


@overload
def trace(function: Function, /, *, name: str = "", kind: Kind = "other") -> Function: ...
@overload
def trace(
    function: str | None = None, /, *, name: str = "", kind: Kind = "other"
) -> Callable[[Function], Function]: ...
def trace(function: Any = None, /, *, name: str = "", kind: Kind = "other") -> Any:
    """Record each call of a function, coroutine or generator, with its arguments and its result."""
    if function is None or isinstance(function, str):
        return lambda decorated: trace(decorated, name=function or name, kind=kind)
    if isinstance(function, (classmethod, staticmethod)):
        return type(function)(_wrap(function.__func__, name, kind))
    # A class must stay one, and a LangChain tool is traced anyway.
    return _wrap(function, name, kind) if callable(function) and not isinstance(function, type) else function


def _wrap(function: Callable[..., Any], name: str, kind: Kind) -> Callable[..., Any]:
    import inspect  # slow to import, and an application that decorates nothing has no need of it

    name = name or getattr(function, "__name__", type(function).__name__)
    try:
        parameters = inspect.signature(function).parameters.values()
        positional = [each.name for each in parameters if each.kind <= each.POSITIONAL_OR_KEYWORD]
    except ValueError:  # some built-in functions have no signature
        positional = []

    def block(args: tuple[Any, ...], kwargs: dict[str, Any]) -> span:
        named = {key: value for key, value in zip(positional, args, strict=False) if key not in ("self", "cls")}
        rest = {"args": args[len(positional) :]} if len(args) > len(positional) else {}
        return span(name, kind=kind, input=named | rest | kwargs)

    def call(*args: Any, **kwargs: Any) -> Any:
        with block(args, kwargs) as step:
            step._output = function(*args, **kwargs)
            return step._output

    async def await_call(*args: Any, **kwargs: Any) -> Any:
        with block(args, kwargs) as step:
            step._output = await function(*args, **kwargs)
            return step._output

    def generate(*args: Any, **kwargs: Any) -> Generator[Any, Any, Any]:
        step = block(args, kwargs)
        with step._streaming():
            inner = function(*args, **kwargs)
            advance, given = inner.send, None
            while True:
                try:
                    with step._resumed():
                        item = advance(given)
                except StopIteration as finished:
                    return finished.value
                step._keep(item)
                try:
                    advance, given = inner.send, (yield item)
                except GeneratorExit:
                    with step._resumed():
                        inner.close()
                    raise
                except BaseException as thrown:
                    advance, given = inner.throw, thrown

    async def await_generate(*args: Any, **kwargs: Any) -> AsyncGenerator[Any, Any]:
        step = block(args, kwargs)
        with step._streaming():
            inner = function(*args, **kwargs)
            advance, given = inner.asend, None
            while True:
                try:
                    with step._resumed():
                        item = await advance(given)
                except StopAsyncIteration:
                    return
                step._keep(item)
                try:
                    advance, given = inner.asend, (yield item)
                except GeneratorExit:
                    with step._resumed():
                        await inner.aclose()
                    raise
                except BaseException as thrown:
                    advance, given = inner.athrow, thrown

    wrapper: Callable[..., Any] = call
    if inspect.isasyncgenfunction(function):
        wrapper = await_generate
    elif inspect.isgeneratorfunction(function):
        wrapper = generate
    elif inspect.iscoroutinefunction(function):
        wrapper = await_call
    return functools.wraps(function)(wrapper)
