from typing import Any, Literal

from msgspec import Struct

Role = Literal["system", "user", "assistant", "tool"]
Medium = Literal["image", "audio", "video", "file"]


class Text(Struct, tag="text"):
    text: str


class Reasoning(Struct, tag="reasoning"):
    text: str


class Media(Struct, tag="media"):
    kind: Medium
    url: str | None  # a data: URL, or any address that the client gave; None if the bytes were not sent
    mime_type: str | None


class ToolCall(Struct, tag="tool_call"):
    id: str | None
    name: str
    arguments: Any


class ToolResult(Struct, tag="tool_result"):
    id: str | None
    name: str | None
    content: Any
    failed: bool


class OtherPart(Struct, tag="other"):
    """A block of a kind that we don't know, as it was sent."""

    data: Any


Part = Text | Reasoning | Media | ToolCall | ToolResult | OtherPart


class Message(Struct):
    role: Role
    parts: list[Part]
    name: str | None = None
