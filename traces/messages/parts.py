"""Reads the content blocks of OpenAI, Anthropic, Gemini, Bedrock, LangChain, Vercel and OpenTelemetry."""

from typing import Any

from traces import values
from traces.messages.shape import Media, Medium, OtherPart, Part, Reasoning, Text, ToolCall, ToolResult

_TEXT = {"text", "input_text", "output_text", "refusal", "summary_text", "reasoning_text"}
_REASONING = {"reasoning", "thinking", "redacted_thinking", "reasoning_content"}
_CALL = {"tool_call", "tool-call", "tool_use", "function_call", "custom_tool_call", "server_tool_use"}
_RESULT = {"tool_call_response", "tool-result", "tool_result", "function_call_output", "custom_tool_call_output"}
_MEDIA = {"image", "image_url", "image-url", "input_image", "audio", "input_audio", "video", "file", "input_file"}
_MEDIA |= {"document", "blob", "uri", "binary", "media"}
_MEDIUMS: tuple[Medium, ...] = ("image", "audio", "video")

# Gemini and Bedrock say what a block is by its only key.
_KEYED = {
    "functionCall": "tool_call",
    "function_call": "tool_call",
    "toolUse": "tool_call",
    "functionResponse": "tool_result",
    "function_response": "tool_result",
    "toolResult": "tool_result",
    "inlineData": "blob",
    "inline_data": "blob",
    "fileData": "uri",
    "file_data": "uri",
    "reasoningContent": "reasoning",
    "image": "image",
}


def first(source: dict[str, Any], *keys: str) -> Any:
    for key in keys:
        if (value := source.get(key)) is not None:
            return value
    return None


def first_text(source: dict[str, Any], *keys: str) -> str | None:
    for key in keys:
        if isinstance(value := source.get(key), str) and value:
            return value
    return None


def read_parts(content: Any) -> list[Part]:
    blocks = content if isinstance(content, list) else [content]
    return [part for block in blocks if (part := _read_block(block))]


def read_tool_call(call: dict[str, Any]) -> ToolCall:
    function = call["function"] if isinstance(call.get("function"), dict) else call
    arguments = first(function, "arguments", "args", "input")
    if isinstance(arguments, str):
        arguments = values.parse(arguments.encode(errors="replace"), exact=True)
    call_id = first_text(call, "call_id", "toolCallId", "toolUseId", "id")
    return ToolCall(call_id, first_text(function, "name", "toolName") or "", arguments)


def _read_block(block: Any) -> Part | None:
    if block is None or block == "":
        return None
    if isinstance(block, str):
        return Text(block)
    if not isinstance(block, dict):
        return OtherPart(block)
    kind = first_text(block, "type")
    if kind is None:
        if isinstance(block.get("text"), str):
            kind = "reasoning" if block.get("thought") else "text"
        elif key := next((key for key in _KEYED if isinstance(block.get(key), dict)), None):
            kind, block = _KEYED[key], block[key]
    if kind in _TEXT:
        text = first_text(block, "text", "content", "refusal")
        return Text(text) if text else None
    if kind in _REASONING:
        return _read_reasoning(block)
    if kind in _CALL:
        return read_tool_call(block)
    if kind in _RESULT:
        return _read_result(block)
    if kind in _MEDIA:
        return _read_media(kind, block)
    return OtherPart(block)


def _read_reasoning(block: dict[str, Any]) -> Reasoning | None:
    text = first_text(block, "text", "content", "thinking", "reasoning")
    if text is None:
        pieces = block.get("summary") or first(block, "content", "reasoningText", "reasoning_content")
        pieces = pieces if isinstance(pieces, list) else [pieces]
        text = "\n\n".join(first_text(piece, "text") or "" for piece in pieces if isinstance(piece, dict))
    return Reasoning(text) if text else None


def _read_result(block: dict[str, Any]) -> ToolResult:
    content = first(block, "response", "result", "output", "content")
    failed = block.get("is_error") is True or block.get("isError") is True or block.get("status") == "error"
    if isinstance(content, dict) and content.keys() == {"type", "value"}:  # Vercel's typed output
        failed, content = failed or str(content["type"]).startswith("error"), content["value"]
    call_id = first_text(block, "tool_use_id", "call_id", "toolCallId", "toolUseId", "id")
    return ToolResult(call_id, first_text(block, "name", "toolName"), content, failed)


def _read_media(kind: str, block: dict[str, Any]) -> Media:
    inner = first(block, "source", kind, "image_url")
    fields = {**block, **inner} if isinstance(inner, dict) else block
    mime_type = first_text(fields, "mime_type", "mimeType", "media_type", "mediaType")
    url = first_text(fields, "url", "uri", "image_url", "fileUri", "file_uri", "file_url")
    if url is None and (data := first_text(fields, "data", "base64", "content", "image", "file_data")):
        is_url = data.startswith(("data:", "http://", "https://"))
        url = data if is_url else f"data:{mime_type or 'application/octet-stream'};base64,{data}"
    if mime_type is None and url and url.startswith("data:"):
        mime_type = url[5:100].partition(",")[0].partition(";")[0]
    hints = f"{kind} {first_text(fields, 'modality')} {mime_type}"
    return Media(next((medium for medium in _MEDIUMS if medium in hints), "file"), url, mime_type)
