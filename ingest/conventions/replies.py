"""What a model's reply says of its call, whether LangChain serialised it or the provider did."""

import re
from typing import Any

from msgspec import Struct

from ingest.conventions.usage import fuller, read_usage
from ingest.conventions.values import as_label, as_object
from traces import jsontext
from traces.messages.parts import first
from traces.records import Report

_USAGE = re.compile(rb'"usage_metadata": ?(\{(?:[^{}]++|\{[^{}]*+\})*+\})')
_MODEL = re.compile(rb'"model_name": ?"([^"\\]{1,200})"')


class _Message(Struct, gc=False):
    id: Any = None
    response_metadata: Any = None
    usage_metadata: Any = None
    kwargs: _Message | None = None


class _Generation(Struct, gc=False):
    message: _Message | None = None


class _Reply(Struct, gc=False):
    generations: list[list[_Generation] | _Generation] | None = None
    llm_output: Any = None
    llmOutput: Any = None
    id: Any = None
    model: Any = None
    model_version: Any = None
    usage: Any = None
    usage_metadata: Any = None


_reply = jsontext.decoder(_Reply)


def read_reply(output: bytes | None, report: Report) -> None:
    """Instrumentors miss the dated model of a stream, the response id and the cache's lifetime; the reply has them."""
    reply = jsontext.peek(output, _reply) if output and output.startswith(b"{") else None
    if reply is None:
        return
    model, response_id = reply.model or reply.model_version, reply.id
    usage = reply.usage_metadata or reply.usage
    if reply.generations:
        head = reply.generations[0]
        message = (head if isinstance(head, _Generation) else head[0] if head else _Generation()).message or _Message()
        message = message.kwargs or message
        said = as_object(reply.llm_output or reply.llmOutput) | as_object(message.response_metadata)
        model, response_id = first(said, "model_name", "model", "model_id"), said.get("id") or message.id
        usage = message.usage_metadata or first(said, "token_usage", "usage", "tokenUsage") or usage
    report.model = as_label(model) or report.model
    # LangChain makes up an id for a message that came without one.
    if isinstance(response_id, str) and not response_id.startswith(("lc_", "run-")):
        report.response_id = report.response_id or as_label(response_id)
    report.usage = fuller(report.usage, read_usage(as_object(usage)))


def read_echo(output: bytes, report: Report) -> None:
    """The usage on the last message of a node's output. The state can be long, so it is searched from the end."""
    start = output.rfind(b'"content":')
    if start < 0 or not (usage := _USAGE.search(output, start)):
        return
    report.echoed_usage = read_usage(as_object(usage[1]))
    if report.echoed_usage and (model := _MODEL.search(output, start)):
        report.echoed_model = as_label(model[1].decode(errors="replace"))
