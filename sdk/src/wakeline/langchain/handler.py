"""The callback handler that LangChain adds to every run."""

import functools
import logging
from contextvars import ContextVar
from typing import Any
from uuid import UUID

from langchain_core.outputs import LLMResult
from langchain_core.runnables.config import var_child_runnable_config
from langchain_core.tracers.base import BaseTracer
from langchain_core.tracers.context import register_configure_hook

from wakeline import lifecycle
from wakeline.errors import Contained
from wakeline.langchain import replies
from wakeline.langchain.pregel import calling_graph
from wakeline.langchain.runs import ChainSpan, enclosing, find
from wakeline.spans import NOTHING

# Only these: the rest of a model's parameters may hold its headers and keys.
MODEL_PARAMETERS = frozenset(
    ("temperature", "top_p", "top_k", "seed", "stop", "max_tokens", "max_completion_tokens", "max_output_tokens")
) | {"tools", "tool_choice", "response_format", "reasoning", "reasoning_effort", "thinking", "service_tier"}

_recording = Contained("recording a LangChain run")
_reading = Contained("reading a model's reply")


@functools.cache
def install() -> None:
    # As the variable's default, the handler also reaches threads that copy no context.
    tracer = WakelineTracer()
    register_configure_hook(ContextVar("wakeline_handler", default=tracer), inheritable=True)
    logging.getLogger("langchain_core.callbacks.manager").addFilter(_is_not_our_stop)


def current_span() -> ChainSpan | None:
    run_id = getattr((var_child_runnable_config.get() or {}).get("callbacks"), "parent_run_id", None)
    return enclosing(run_id)


def _is_not_our_stop(record: logging.LogRecord) -> bool:
    """LangChain logs whatever a handler raises as that handler's fault."""
    said = record.args if isinstance(record.args, tuple) else ()
    return not (said[:1] == (WakelineTracer.__name__,) and str(said[-1]).startswith("Stopped("))


def _make(kind: str, serialized: dict[str, Any] | None, run: dict[str, Any]) -> ChainSpan | None:
    if lifecycle.client is None:
        return None
    name = run.get("name") or (serialized and (serialized.get("name") or serialized.get("id", [None])[-1])) or "Unnamed"
    metadata = run.get("metadata") or {}
    return ChainSpan(lifecycle.client, run["run_id"], run.get("parent_run_id"), str(name), kind, metadata)


def _start(kind: str, serialized: dict[str, Any] | None, value: Any, run: dict[str, Any]) -> None:
    with _recording:
        if span := _make(kind, serialized, run):
            metadata = run.get("metadata") or {}
            if kind == "model":
                parameters = run.get("invocation_params") or {}
                if model := metadata.get("ls_model_name") or parameters.get("model") or parameters.get("model_name"):
                    span.fields["model"] = span.attributes["request_model"] = str(model)
                if provider := metadata.get("ls_provider"):
                    span.fields["provider"] = str(provider)
                span.attributes.update(
                    {key: parameters[key] for key in MODEL_PARAMETERS if parameters.get(key) is not None}
                )
            span.open(value, run.get("tags") or [], metadata)


class WakelineTracer(BaseTracer):
    """A tracer in name only: LangGraph applies a node's `trace_policy` to tracers, and to no other handler."""

    run_inline = True
    raise_error = True  # for Stopped. Nothing else leaves these methods.

    def on_chain_start(self, serialized: dict[str, Any] | None, inputs: Any, **run: Any) -> Any:
        with _recording:
            if span := _make("other", serialized, run):
                metadata = run.get("metadata") or {}
                span.become_node(metadata)
                if span.kind != "node" and serialized is None and (graph := calling_graph()):
                    span.become_graph(graph, inputs)
                span.chain = span.chain or span
                span.open(inputs, run.get("tags") or [], metadata)

    def on_chat_model_start(self, serialized: dict[str, Any], messages: list[list[Any]], **run: Any) -> Any:
        _start("model", serialized, {"messages": [message for batch in messages for message in batch]}, run)

    def on_llm_start(self, serialized: dict[str, Any], prompts: list[str], **run: Any) -> Any:
        _start("model", serialized, {"prompts": prompts}, run)

    def on_tool_start(self, serialized: dict[str, Any], input_str: str, **run: Any) -> Any:
        _start("tool", serialized, input_str if run.get("inputs") is None else run["inputs"], run)

    def on_retriever_start(self, serialized: dict[str, Any], query: str, **run: Any) -> Any:
        _start("retriever", serialized, {"query": query}, run)

    def on_chain_end(self, outputs: Any, *, run_id: UUID, **run: Any) -> Any:
        if span := find(run_id):
            with _recording:
                if run.get("inputs") is not None:  # a streamed chain knows its input only now
                    span.fields["input"] = span.run.client.content(run["inputs"], span.run.messages)
                span.close(outputs)

    def on_tool_end(self, output: Any, *, run_id: UUID, **run: Any) -> Any:
        self.on_chain_end(output, run_id=run_id)

    def on_retriever_end(self, documents: Any, *, run_id: UUID, **run: Any) -> Any:
        self.on_chain_end({"documents": documents}, run_id=run_id)

    def on_llm_end(self, response: LLMResult, *, run_id: UUID, **run: Any) -> Any:
        self._end_model(run_id, response, None)

    def on_llm_error(self, error: BaseException, *, run_id: UUID, **run: Any) -> Any:
        self._end_model(run_id, run.get("response"), error)

    def on_chain_error(self, error: BaseException, *, run_id: UUID, **run: Any) -> Any:
        if span := find(run_id):
            with _recording:
                span.close(error=error)

    on_tool_error = on_retriever_error = on_chain_error

    def on_llm_new_token(self, token: Any, *, run_id: UUID, **run: Any) -> Any:
        if (span := find(run_id)) and not span.streaming:
            span.streaming = True
            span.fields["first_token_at"] = span.run.now_us()

    on_stream_event = on_llm_new_token  # type: ignore[assignment]

    def on_retry(self, retry_state: Any, **run: Any) -> Any:
        """Each attempt is a run of its own."""

    def _persist_run(self, run: Any) -> None:
        """Spans are sent as they happen."""

    def _end_model(self, run_id: UUID, response: LLMResult | None, error: BaseException | None) -> None:
        if span := find(run_id):
            output = NOTHING
            with _reading:
                if response and any(response.generations):  # a broken stream has a part of its reply
                    fields, output, span.attributes["response_metadata"] = replies.read(response)
                    span.fields.update(fields)
            with _recording:
                span.close(output, error)
