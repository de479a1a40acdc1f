"""One shape for a conversation, whichever convention or provider wrote it."""

from traces.messages.previews import answer_of, in_words, question_of
from traces.messages.reading import read_messages
from traces.messages.shape import Media, Message, OtherPart, Part, Reasoning, Text, ToolCall, ToolResult

__all__ = [
    "Media",
    "Message",
    "OtherPart",
    "Part",
    "Reasoning",
    "Text",
    "ToolCall",
    "ToolResult",
    "answer_of",
    "in_words",
    "question_of",
    "read_messages",
]
