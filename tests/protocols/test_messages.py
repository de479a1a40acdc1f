import pytest

from traces.messages import Media, Message, Reasoning, Text, ToolCall, ToolResult, answer_of, question_of, read_messages

PICTURE = "data:image/png;base64,AAAA"
SYSTEM = Message("system", [Text("Be brief.")])
ASKED = Message("user", [Text("Where?"), Media("image", PICTURE, "image/png")])
CALLED = Message("assistant", [Reasoning("Look it up."), ToolCall("c1", "find", {"id": 7})])
TOLD = Message("tool", [ToolResult("c1", None, "Hanoi", False)])
SAID = Message("assistant", [Text("In Hanoi.")])
WHOLE = [SYSTEM, ASKED, CALLED, TOLD]


def text(kind="text", key="text"):
    return {"type": kind, key: "Where?"}


OPENAI_CALL = {"id": "c1", "type": "function", "function": {"name": "find", "arguments": '{"id": 7}'}}
OPENAI_QUESTION = [text(), {"type": "image_url", "image_url": {"url": PICTURE}}]
CLAUDE_BLOCKS = [
    {"type": "thinking", "thinking": "Look it up.", "signature": "x"},
    {"type": "tool_use", "id": "c1", "name": "find", "input": {"id": 7}},
]
CONVERSATIONS = {
    "openai": (
        {
            "model": "m",
            "messages": [
                {"role": "developer", "content": "Be brief."},
                {"role": "user", "content": OPENAI_QUESTION},
                {"role": "assistant", "content": None, "reasoning_content": "Look it up.", "tool_calls": [OPENAI_CALL]},
                {"role": "tool", "tool_call_id": "c1", "content": "Hanoi"},
            ],
        },
        WHOLE,
    ),
    "responses": (
        {
            "instructions": "Be brief.",
            "input": [
                {"role": "user", "content": [text("input_text"), {"type": "input_image", "image_url": PICTURE}]},
                {"type": "reasoning", "summary": [{"type": "summary_text", "text": "Look it up."}]},
                {"type": "function_call", "id": "fc_1", "call_id": "c1", "name": "find", "arguments": '{"id": 7}'},
                {"type": "function_call_output", "call_id": "c1", "output": "Hanoi"},
            ],
        },
        [SYSTEM, ASKED, *(Message("assistant", [part]) for part in CALLED.parts), TOLD],
    ),
    "anthropic": (
        {
            "system": [{"type": "text", "text": "Be brief."}],
            "messages": [
                {
                    "role": "user",
                    "content": [text(), {"type": "image", "source": {"media_type": "image/png", "data": "AAAA"}}],
                },
                {"role": "assistant", "content": CLAUDE_BLOCKS},
                {"role": "user", "content": [{"type": "tool_result", "tool_use_id": "c1", "content": "Hanoi"}]},
            ],
        },
        WHOLE,
    ),
    "gemini": (
        {
            "system_instruction": "Be brief.",
            "contents": [
                {
                    "role": "user",
                    "parts": [{"text": "Where?"}, {"inlineData": {"mimeType": "image/png", "data": "AAAA"}}],
                },
                {
                    "role": "model",
                    "parts": [
                        {"text": "Look it up.", "thought": True},
                        {"functionCall": {"id": "c1", "name": "find", "args": {"id": 7}}},
                    ],
                },
                {"role": "user", "parts": [{"functionResponse": {"id": "c1", "response": "Hanoi"}}]},
            ],
        },
        WHOLE,
    ),
    "opentelemetry": (
        [
            {
                "role": "user",
                "parts": [text(key="content"), {"type": "blob", "mime_type": "image/png", "content": "AAAA"}],
            },
            {
                "role": "assistant",
                "parts": [
                    {"type": "reasoning", "content": "Look it up."},
                    {"type": "tool_call", "id": "c1", "name": "find", "arguments": {"id": 7}},
                ],
            },
            {"role": "tool", "parts": [{"type": "tool_call_response", "id": "c1", "response": "Hanoi"}]},
        ],
        WHOLE[1:],
    ),
    "vercel": (
        [
            {"role": "user", "content": [text(), {"type": "file", "mediaType": "image/png", "data": "AAAA"}]},
            {
                "role": "assistant",
                "content": [
                    {"type": "reasoning", "text": "Look it up."},
                    {"type": "tool-call", "toolCallId": "c1", "toolName": "find", "input": {"id": 7}},
                ],
            },
            {
                "role": "tool",
                "content": [{"type": "tool-result", "toolCallId": "c1", "output": {"type": "text", "value": "Hanoi"}}],
            },
        ],
        WHOLE[1:],
    ),
    "langchain": (
        {
            "messages": [
                ["system", "Be brief."],
                {"type": "human", "data": {"content": OPENAI_QUESTION}},
                {
                    "lc": 1,
                    "type": "constructor",
                    "id": ["langchain_core", "messages", "AIMessageChunk"],
                    "kwargs": {
                        "content": CLAUDE_BLOCKS,
                        "tool_calls": [{"id": "c1", "name": "find", "args": {"id": 7}}],
                    },
                },
                {"type": "tool", "content": "Hanoi", "tool_call_id": "c1", "status": "success"},
            ]
        },
        WHOLE,
    ),
    "completion": ({"choices": [{"text": "In Hanoi."}]}, [SAID]),
    "gemini reply": ({"candidates": [{"content": {"parts": [{"text": "In Hanoi."}]}}]}, [SAID]),
    "bedrock reply": ({"output": {"message": {"role": "assistant", "content": [{"text": "In Hanoi."}]}}}, [SAID]),
    "command": ([{"goto": "b", "update": {"messages": {"type": "ai", "content": "In Hanoi."}}}], [SAID]),
    "bare prompt": ({"system": "Be brief.", "prompt": "Where?"}, [SYSTEM, Message("user", [Text("Where?")])]),
}


@pytest.mark.parametrize("writer", CONVERSATIONS)
def test_every_writer_reads_as_one_shape(writer):
    value, messages = CONVERSATIONS[writer]
    assert read_messages(value) == messages


@pytest.mark.parametrize(
    "value",
    [None, "hi", [1, 2], {"input": "hi"}, {"role": "user"}, {"role": "admin", "content": "x"}, {"choices": ["a"]}],
)
def test_other_data_is_no_conversation(value):
    assert read_messages(value) == []


@pytest.mark.parametrize(
    ("value", "question", "answer"),
    [
        ({"messages": [["user", "old"], ["ai", "stale"], ["user", "new\n one"]]}, "new one", None),
        ({"messages": ["hi", {"role": "assistant", "content": '{"answer": "Yes", "score": 1}'}]}, "hi", "Yes"),
        ({"messages": ["hi"], "answer": "Hello"}, "hi", "Hello"),
        ({"id": 4, "question": "Why?", "answer": "Because."}, "Why?", "Because."),
        ({"order": 17, "rush": True}, "order: 17; rush: yes", "order: 17; rush: yes"),
        ({"topic": "cats"}, "cats", "cats"),
        ([{"role": "user", "content": OPENAI_QUESTION[1:]}], "(image)", None),
        ('{"messages": [{"cut sh', None, None),
        ({}, None, None),
    ],
)
def test_previews_are_words(value, question, answer):
    assert (question_of(value), answer_of(value)) == (question, answer)
