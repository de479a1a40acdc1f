"""What the exception that ended a span means. LangGraph pauses and hands over by raising, too."""

import json
import traceback
from typing import Any, NamedTuple

from wakeline.errors import Halt, Stopped

MAX_MESSAGE_CHARS = 2_000
MAX_STACK_CHARS = 50_000


class Outcome(NamedTuple):
    status: str
    message: Any = None  # text, or whatever an interrupt asked
    stack: str | None = None


OK = Outcome("ok")
CANCELLED = Outcome("cancelled")


def of(error: BaseException | None) -> Outcome:
    if error is None or (isinstance(error, SystemExit) and not error.code):
        return OK
    if isinstance(error, (Halt, Stopped)):
        return Outcome("stopped", str(error))
    # By name, since LangGraph and asyncio need not be imported.
    names = {base.__name__ for base in type(error).__mro__ if base.__module__.startswith(("langgraph.", "asyncio."))}
    if "GraphInterrupt" in names:
        return asking([interrupt.value for interrupt in (error.args[0] if error.args else ())])
    if "ParentCommand" in names:
        return OK
    if names & {"CancelledError", "GraphDrained"} or isinstance(error, (GeneratorExit, KeyboardInterrupt)):
        return CANCELLED
    stack = "".join(traceback.format_exception(error))
    if len(stack) > MAX_STACK_CHARS:
        stack = f"{stack[: MAX_STACK_CHARS // 2]}\n[cut]\n{stack[-MAX_STACK_CHARS // 2 :]}"
    return Outcome("error", _summary(error), stack)


def asking(questions: list[Any]) -> Outcome:
    return Outcome("interrupted", questions[0] if len(questions) == 1 else questions or None)


def pausing(before: list[str]) -> Outcome:
    """A static interrupt, which asks nothing."""
    return Outcome("interrupted", f"Paused before {', '.join(dict.fromkeys(before))}")


def as_text(message: Any) -> str:
    text = message if isinstance(message, str) else json.dumps(message, ensure_ascii=False)
    return text if len(text) <= MAX_MESSAGE_CHARS else text[:MAX_MESSAGE_CHARS] + "…"


def _summary(error: BaseException) -> str:
    try:
        text = str(error)
    except Exception:
        text = ""
    return f"{type(error).__name__}: {text}" if text else type(error).__name__
