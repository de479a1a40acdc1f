"""LangGraph pauses and hands over by raising, so an exception's type decides whether it is an error."""

import ast
import re
from typing import Any

from traces import jsontext
from traces.messages import in_words
from traces.records import Content, Outcome, Report
from traces.text import excerpt

_OUTCOMES: dict[str, Outcome] = {
    "GraphInterrupt": "interrupted",
    "NodeInterrupt": "interrupted",
    "ParentCommand": "ok",
    "CancelledError": "cancelled",
    "GeneratorExit": "cancelled",
    "KeyboardInterrupt": "cancelled",
    "AbortError": "cancelled",
}
# A message is shown as one line, so only its start is worth taking apart.
MAX_READ = 8000

_TRACEBACK = "Traceback (most recent call last)"
_PYTHON_REPR = re.compile(r"([A-Za-z_][\w.]*)\((.*)", re.S)
_TYPE_FIRST = re.compile(r"([\w.]*(?:Error|Exception|Interrupt|Command)): (.*)", re.S)
_JAVASCRIPT_STACK = re.compile(r"\n\n(\w+)(?:: |\n +at )")
_INTERRUPTS = re.compile(r"[(\[]Interrupt\(value=")
_HANDOFF = re.compile(r"Command\((?:graph|update|goto)=")
_INTERRUPT_VALUE = re.compile(r"Interrupt\(value=(.*?)(?:, (?:id='|resumable=)|\),?[)\]]{1,2}$|$)", re.S)
_FIRST_FIELD = re.compile(r"""[\[{]+\s*['"]\w+['"]: ['"]([^'"]+)""")
_ASKING = ("question", "message", "prompt", "description", "text", "query", "action_requests")


def read_error_text(report: Report, content: Content, text: str) -> None:
    """An error that came as one string: Python's repr and traceback, or JavaScript's message and stack."""
    head = text[:MAX_READ].partition(_TRACEBACK)[0].strip()
    if _TRACEBACK not in text and (stack := _JAVASCRIPT_STACK.search(text)):
        kind, message = stack[1], text[: stack.start()]
    elif not _HANDOFF.match(head) and (match := _PYTHON_REPR.fullmatch(head)):
        arguments = match[2].removesuffix(")")
        literal = _literal(arguments)
        kind, message = match[1], literal if isinstance(literal, str) else arguments
    elif match := _TYPE_FIRST.fullmatch(head):
        kind, message = match[1], match[2]
    else:
        kind, message = implied_kind(head), head or text.rstrip().rpartition("\n")[2]
    read_exception(report, content, kind, message, text)


def implied_kind(message: str) -> str:
    """Without a type, the text of a pause or a handoff still shows what it is."""
    return "GraphInterrupt" if _INTERRUPTS.match(message) else "ParentCommand" if _HANDOFF.match(message) else ""


def is_control_flow(kind: str) -> bool:
    return _OUTCOMES.get(kind.rpartition(".")[2]) in ("interrupted", "ok")


def read_exception(report: Report, content: Content, kind: str, message: str, whole: str) -> None:
    kind = kind.rpartition(".")[2]
    report.outcome = _OUTCOMES.get(kind, "error")
    if report.outcome == "interrupted":
        report.message = _question(message[:MAX_READ])
    elif report.outcome != "ok":
        summary = f"{kind}: {message}" if kind and message else kind or message
        report.message = excerpt(summary) or None
        content.error = jsontext.encode(whole or summary) if whole or summary else None


def _question(message: str) -> str | None:
    if match := _INTERRUPT_VALUE.search(message):
        value = _literal(match[1])
        if value is None:  # it holds objects, or was cut short
            value = field[1] if (field := _FIRST_FIELD.match(match[1])) else match[1]
    else:
        value = None if message == "()" else jsontext.parsed(message)  # a breakpoint has no question
        if isinstance(value, list) and value and isinstance(value[0], dict):
            value = value[0].get("value")
    return in_words(value, _ASKING)


def _literal(source: str) -> Any:
    try:
        return ast.literal_eval(source)
    except ValueError, SyntaxError, TypeError, MemoryError, RecursionError, OverflowError:
        return None
