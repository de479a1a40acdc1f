"""The question and the answer, from spans that may be the whole run."""

from typing import Any

from traces import jsontext
from traces.messages import answer_of, in_words, question_of
from traces.records import Content, Report


def add_previews(report: Report, content: Content) -> None:
    """Nothing inside a node is parsed: there the state repeats, and the graph's own span holds both."""
    if report.node is not None or (report.parent_id and report.kind in ("tool", "retriever", "embedding")):
        return
    if content.input is not None:
        value = jsontext.parsed(content.input)
        if (reply := _resume_value(value, report)) is not None:
            report.resumed, report.question = True, in_words(reply)
        else:
            report.question = question_of(value)
    if content.output is not None:
        report.answer = answer_of(jsontext.parsed(content.output))


def _resume_value(value: Any, report: Report) -> Any:
    if isinstance(value, dict) and len(value) == 1:
        value = value.get("input", value)
    if isinstance(value, str):
        reply = value.partition("resume=")[2] if value.startswith("Command(") else ""
        return reply.removesuffix(")").strip("'\"") or None
    # A state may have a `resume` of its own, but only a Command has `goto` beside it.
    if isinstance(value, dict) and (report.resumed or "goto" in value or value.get("lg_name") == "Command"):
        return value.get("resume")
    return None
