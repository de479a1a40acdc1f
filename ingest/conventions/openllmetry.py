"""What Traceloop's OpenLLMetry adds to the GenAI conventions."""

from msgspec import Raw, Struct

from ingest.conventions import langgraph
from ingest.conventions.span import OtelSpan
from ingest.conventions.values import as_json, as_label, take, under
from traces import jsontext
from traces.records import Content, Kind, Report

_PROPERTIES = "traceloop.association.properties."
MARKERS = frozenset(
    {"traceloop.span.kind", "traceloop.workflow.name", "traceloop.entity.path", "traceloop.entity.name"}
    | {_PROPERTIES + key for key in (*langgraph.THREAD_KEYS, *langgraph.USER_KEYS, "langgraph_node")}
)

_KINDS: dict[str, Kind] = {"tool": "tool", "agent": "agent", "workflow": "agent"}


class _Wrapped(Struct, gc=False):
    """The arguments of the LangChain callback. They hold run ids, which would make every tool call look new."""

    kwargs: Raw
    inputs: Raw = Raw()
    input_str: Raw = Raw()
    outputs: Raw = Raw()
    output: Raw = Raw()
    tags: list[str] | None = None


_wrapped = jsontext.decoder(_Wrapped)


def read(span: OtelSpan, report: Report, content: Content) -> None:
    attributes = span.attributes
    if kind := as_label(attributes.get("traceloop.span.kind")):
        report.kind = report.kind or _KINDS.get(kind)
        report.name = as_label(attributes.get("traceloop.entity.name"))
    if sent := as_json(take(attributes, "traceloop.entity.input", "gen_ai.task.input", "gen_ai.tool.call.arguments")):
        content.input = sent
        if wrapped := jsontext.peek(sent, _wrapped):
            inputs = bytes(wrapped.inputs)
            content.input = (inputs if inputs != b"null" else None) or bytes(wrapped.input_str) or sent
            langgraph.add_tags(report, wrapped.tags)
    if sent := as_json(take(attributes, "traceloop.entity.output", "gen_ai.task.output", "gen_ai.tool.call.result")):
        wrapped = jsontext.peek(sent, _wrapped)
        content.output = (bytes(wrapped.outputs) or bytes(wrapped.output) or sent) if wrapped else sent
    langgraph.read_metadata(report, under(attributes, _PROPERTIES))
