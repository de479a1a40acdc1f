"""Finds the conversation in a span's input or output, and reads each of its messages."""

from typing import Any

from traces.messages.parts import first, first_text, read_parts, read_tool_call
from traces.messages.shape import Message, Part, Reasoning, Role, ToolCall, ToolResult

# Real requests and replies wrap their messages at most three times.
MAX_WRAPPERS = 5

_ROLES: dict[str, Role] = {
    "system": "system",
    "developer": "system",
    "user": "user",
    "human": "user",
    "assistant": "assistant",
    "ai": "assistant",
    "model": "assistant",
    "chatbot": "assistant",
    "tool": "tool",
    "function": "tool",
}
# The Responses API lists these among its messages.
_BARE_BLOCKS: dict[str, Role] = {
    "function_call": "assistant",
    "custom_tool_call": "assistant",
    "reasoning": "assistant",
    "function_call_output": "tool",
    "custom_tool_call_output": "tool",
}
_WRAPPERS = (
    "messages",
    "message",
    "contents",
    "update",
    "output",
    "input",
    "outputs",
    "inputs",
    "args",
    "prompts",
    "prompt",
)
_REQUESTS = ("messages", "contents", "input", "prompt")
_BODY = frozenset({"content", "contents", "parts", "tool_calls", "function_call"})


def read_messages(value: Any) -> list[Message]:
    """The messages in parsed JSON; none if it isn't a conversation."""
    return [message for item in find_messages(value) if (message := read_message(item))]


def find_messages(value: Any, depth: int = 0) -> list[Any]:
    """The conversation's items, still unread, so that a preview need read only the last few."""
    if depth > MAX_WRAPPERS or not value:
        return []
    if isinstance(value, list):
        if _unwrap(value[0]) or _unwrap(value[-1]):
            return value
        # A batch of prompts, or of commands. Anything else is data, and its first item shows that.
        head = find_messages(value[0], depth + 1)
        return head and [*head, *(item for rest in value[1:] for item in find_messages(rest, depth + 1))]
    if not isinstance(value, dict):
        return []
    if "messages" not in value and _unwrap(value):
        return [value]
    if isinstance(replies := first(value, "generations", "choices", "candidates"), list) and (found := _reply(replies)):
        return found
    for key in _WRAPPERS:
        if key in value and (found := find_messages(value[key], depth + 1) or _prompts(value, key)):
            system = first(value, "system", "instructions", "system_instruction") if key in _REQUESTS else None
            return [{"role": "system", "content": system}, *found] if system else found
    return []


def _prompts(request: dict[str, Any], key: str) -> list[Any]:
    """Bare text, where the keys around it show that it was said to a model."""
    if key in ("messages", "prompts") or (
        key in ("input", "contents", "prompt") and request.keys() & {"model", "system"}
    ):
        texts = request.get(key)
        texts = texts if isinstance(texts, list) else [texts]
        return [{"role": "user", "content": text} for text in texts if isinstance(text, str)]
    return []


def _reply(replies: list[Any]) -> list[Any]:
    found = []
    for reply in replies[0] if replies and isinstance(replies[0], list) else replies:
        if not isinstance(reply, dict):
            continue
        if isinstance(message := first(reply, "message", "delta", "content"), dict):
            found.append(message if _unwrap(message) else {**message, "role": "assistant"})
        elif isinstance(reply.get("text"), str):
            found.append({"role": "assistant", "content": reply["text"]})
    return found


def _unwrap(item: Any) -> tuple[Role, dict[str, Any]] | None:
    """A message's role and fields, out of whatever LangChain wrapped them in."""
    if isinstance(item, list):
        is_pair = len(item) == 2 and isinstance(item[0], str) and item[0] in _ROLES
        return (_ROLES[item[0]], {"content": item[1]}) if is_pair else None
    if not isinstance(item, dict):
        return None
    kind = item.get("role") or item.get("type")
    if not isinstance(kind, str):
        return None
    if kind in _BARE_BLOCKS:
        return _BARE_BLOCKS[kind], {"content": [item]}
    if kind == "constructor":
        path, item = item.get("id"), item.get("kwargs")
        if not (isinstance(path, list) and path and isinstance(item, dict)):
            return None
        kind = str(item.get("role") or path[-1])
    elif "content" not in item and isinstance(item.get("data"), dict):
        item = item["data"]
        kind = str(item.get("role") or kind)
    role = _ROLES.get(kind) or _ROLES.get(kind.lower().removesuffix("chunk").removesuffix("message"))
    return (role, item) if role and not _BODY.isdisjoint(item) else None


def read_message(item: Any) -> Message | None:
    unwrapped: tuple[Role, dict[str, Any]] | None = (
        ("user", {"content": item}) if isinstance(item, str) else _unwrap(item)
    )
    if unwrapped is None:
        return None
    role, fields = unwrapped
    content, name = first(fields, "content", "contents", "parts"), first_text(fields, "name")
    parts = read_parts(content)
    if role == "tool" and not any(isinstance(part, ToolResult) for part in parts):
        call_id = first_text(fields, "tool_call_id")
        if (
            call_id is None
            and isinstance(content, dict)
            and content.keys() & {"function", "input_schema", "parameters"}
        ):
            return None  # Langfuse appends the tools' definitions as if they were messages
        parts = [ToolResult(call_id, name, content, fields.get("status") == "error")]
    elif role == "assistant":
        parts = _with_extras(parts, fields)
    elif parts and all(isinstance(part, ToolResult) for part in parts):
        role = "tool"  # Anthropic and Gemini return results in the user's turn
    return Message(role, parts, name) if parts else None


def _with_extras(parts: list[Part], fields: dict[str, Any]) -> list[Part]:
    """Adds what a reply holds beside its content."""
    extra = fields["additional_kwargs"] if isinstance(fields.get("additional_kwargs"), dict) else {}
    if thought := first_text(fields, "reasoning_content", "reasoning") or first_text(extra, "reasoning_content"):
        parts.insert(0, Reasoning(thought))
    parts += read_parts(first_text(fields, "refusal") or first_text(extra, "refusal"))
    calls = fields.get("tool_calls") or extra.get("tool_calls") or [fields.get("function_call")]
    known = {part.id for part in parts if isinstance(part, ToolCall)}  # LangChain lists Anthropic's calls twice
    if isinstance(calls, list):
        read = (read_tool_call(call) for call in calls if isinstance(call, dict))
        parts += [call for call in read if call.id not in known]
    return parts
