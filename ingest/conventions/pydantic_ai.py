"""What Pydantic AI adds to the GenAI conventions."""

from ingest.conventions.genai import read_message_events
from ingest.conventions.span import OtelSpan
from ingest.conventions.values import as_json, as_label, take
from traces import jsontext
from traces.records import Content, Report

MARKERS = frozenset({"logfire.json_schema", "logfire.msg", "pydantic_ai.all_messages"})


def read(span: OtelSpan, report: Report, content: Content) -> None:
    attributes = span.attributes
    if "agent_name" in attributes:  # its early agent spans name no operation, and repeat their calls' usage
        report.kind, report.name = "agent", as_label(attributes["agent_name"])
        content.input = content.input or as_json(take(attributes, "pydantic_ai.all_messages", "all_messages_events"))
        content.output = content.output or as_json(take(attributes, "final_result"))
    elif "gen_ai.tool.name" in attributes:
        content.input = content.input or as_json(take(attributes, "tool_arguments"))
        content.output = content.output or as_json(take(attributes, "tool_response"))
    elif "gen_ai.request.model" in attributes and isinstance(events := jsontext.parsed(attributes.get("events")), list):
        del attributes["events"]
        read_message_events([event for event in events if isinstance(event, dict)], content)
