"""What was asked and what was answered, in a line of words."""

import re
from decimal import Decimal
from itertools import islice
from typing import Any

from traces import jsontext
from traces.messages.reading import find_messages, read_message
from traces.messages.shape import Media, Message, Text
from traces.text import excerpt

_ASKING = (
    "question",
    "query",
    "input",
    "prompt",
    "message",
    "user_input",
    "text",
    "task",
    "request",
    "content",
    "args",
)
_ANSWERING = ("answer", "final_answer", "output", "final_output", "response", "result", "reply", "text", "content")
# A line has room for only a few fields, so a large state is not walked.
MAX_FIELDS = 12
MAX_DEPTH = 3
_DATA = re.compile(r"""\s*(?:\{\s*["'}]|\[\s*["{])""")


def question_of(value: Any) -> str | None:
    """The user's last words in a parsed input."""
    items = find_messages(value)
    for item in reversed(items):
        if (message := read_message(item)) and message.role == "user":
            return _said(message, _ASKING)
    return None if items else in_words(value)


def answer_of(value: Any) -> str | None:
    """The assistant's last words in a parsed output, unless the user has spoken since."""
    items = find_messages(value)
    for item in reversed(items):
        message = read_message(item)
        if message and message.role == "user":
            break
        if message and message.role == "assistant" and (said := _said(message, _ANSWERING)):
            return said
    if items:
        value = {key: value[key] for key in _ANSWERING if isinstance(value, dict) and isinstance(value.get(key), str)}
    return in_words(value, _ANSWERING)


def in_words(value: Any, likely_keys: tuple[str, ...] = _ASKING) -> str | None:
    """Any parsed value as a line: its most telling field, else "name: value" for each."""
    return excerpt(_words(value, likely_keys, 0)) or None


def _said(message: Message, likely_keys: tuple[str, ...]) -> str | None:
    texts = [_words(part.text, likely_keys, 0) for part in message.parts if isinstance(part, Text)]
    return excerpt(" ".join(texts or [f"({part.kind})" for part in message.parts if isinstance(part, Media)])) or None


def _words(value: Any, likely_keys: tuple[str, ...], depth: int) -> str:
    if isinstance(value, str):
        if not _DATA.match(value):
            return excerpt(value)
        value = jsontext.parsed(value)  # a structured answer; if it was cut short it stays text, and says nothing
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, (int, float, Decimal)):
        return str(value)
    if depth >= MAX_DEPTH:
        return ""
    if isinstance(value, list):
        return ", ".join(filter(None, (_words(item, likely_keys, depth + 1) for item in value[:MAX_FIELDS])))
    if not isinstance(value, dict):
        return ""
    for key in likely_keys:
        if key in value and (words := _words(value[key], likely_keys, depth + 1)):
            return words
    fields = [(key, _words(item, likely_keys, depth + 1)) for key, item in islice(value.items(), MAX_FIELDS)]
    said = [(key, words) for key, words in fields if words]
    if len(said) == 1 and isinstance(value[said[0][0]], (str, dict)):
        return said[0][1]
    return "; ".join(f"{key}: {words}" for key, words in said)
