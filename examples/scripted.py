"""A LangChain chat model whose replies are scripted, and which reports usage as a provider would."""

import asyncio
import json
import re
import uuid
from collections.abc import AsyncIterator, Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, Self

from langchain_core.language_models import BaseChatModel, LangSmithParams
from langchain_core.messages import AIMessage, AIMessageChunk, BaseMessage
from langchain_core.outputs import ChatGeneration, ChatGenerationChunk, ChatResult
from pydantic import Field, SkipValidation

from examples.conditions import Conditions

PROVIDERS = {"claude": "anthropic", "gemini": "google_genai"}
CHARS_PER_TOKEN = 4


@dataclass
class Reply:
    """Counts that are left out follow the length of the prompt and of the reply."""

    text: str = ""
    calls: Sequence[tuple[str, dict[str, Any]]] = field(default_factory=list)  # each a tool's name and arguments
    input_tokens: int | None = None  # cache reads and writes included
    output_tokens: int | None = None  # reasoning included
    cache_read_tokens: int | None = None
    cache_write_tokens: int = 0
    reasoning_tokens: int = 0


Line = str | Reply | Exception


class ScriptedModel(BaseChatModel):
    """`script` is a function of the prompt, or a list that is played in order, over and over. Exceptions are raised."""

    model: str = "gpt-4.1-mini"
    script: SkipValidation[Callable[[list[BaseMessage]], Line] | Sequence[Line]] = ("Hello.",)
    conditions: SkipValidation[Conditions] = Field(default_factory=Conditions)
    delay_s: float = 0  # before the first token, beyond what `conditions` adds
    preamble_tokens: int = 0  # stands for a long system prompt, which the provider mostly reads from its cache
    streaming: bool = False
    billed: list[dict[str, Any]] = Field(default_factory=list)  # each reply's usage, oldest first

    @property
    def _llm_type(self) -> str:
        return "scripted"

    def bind_tools(self, tools: Sequence[Any], **options: Any) -> Self:
        return self

    def _get_ls_params(self, stop: list[str] | None = None, **options: Any) -> LangSmithParams:
        provider = PROVIDERS.get(self.model.partition("-")[0], "openai")
        return LangSmithParams(ls_provider=provider, ls_model_name=self.model, ls_model_type="chat")

    def _generate(self, messages: list[BaseMessage], *args: Any, **options: Any) -> ChatResult:
        message, first_s, rest_s = self._answer(messages)
        self.conditions.sleep(first_s + rest_s)
        return ChatResult(generations=[ChatGeneration(message=message)])

    async def _agenerate(self, messages: list[BaseMessage], *args: Any, **options: Any) -> ChatResult:
        message, first_s, rest_s = self._answer(messages)
        await asyncio.sleep(first_s + rest_s)
        return ChatResult(generations=[ChatGeneration(message=message)])

    def _stream(self, messages: list[BaseMessage], *args: Any, **options: Any) -> Iterator[ChatGenerationChunk]:
        for pause_s, chunk in _chunks(*self._answer(messages)):
            self.conditions.sleep(pause_s)
            yield chunk

    async def _astream(
        self, messages: list[BaseMessage], *args: Any, **options: Any
    ) -> AsyncIterator[ChatGenerationChunk]:
        for pause_s, chunk in _chunks(*self._answer(messages)):
            await asyncio.sleep(pause_s)
            yield chunk

    def _answer(self, messages: list[BaseMessage]) -> tuple[AIMessage, float, float]:
        """The reply, the seconds until its first token, and the seconds from there to its last."""
        self.conditions.maybe_fail()
        line = self.script(messages) if callable(self.script) else self.script[len(self.billed) % len(self.script)]
        if isinstance(line, Exception):
            self.billed.append({})
            raise line
        reply = Reply(line) if isinstance(line, str) else line
        usage = self._usage(messages, reply)
        self.billed.append(usage)
        message = AIMessage(
            reply.text,
            id=f"chatcmpl-{uuid.uuid4().hex[:24]}",
            tool_calls=[
                {"name": name, "args": args, "id": f"call_{uuid.uuid4().hex[:24]}"} for name, args in reply.calls
            ],
            usage_metadata=usage,
            response_metadata={"model_name": self.model, "finish_reason": "tool_calls" if reply.calls else "stop"},
        )
        first_s, rest_s = self.conditions.latency_s(self.model, usage["input_tokens"], usage["output_tokens"])
        return message, self.delay_s + first_s, rest_s

    def _usage(self, messages: list[BaseMessage], reply: Reply) -> dict[str, Any]:
        read, written, cached = reply.input_tokens, reply.output_tokens, reply.cache_read_tokens
        if read is None:
            read = self.preamble_tokens + sum(_tokens(each.text, getattr(each, "tool_calls", [])) for each in messages)
        if written is None:
            written = _tokens(reply.text, reply.calls) + reply.reasoning_tokens
        if cached is None:
            cached = self.preamble_tokens // 1024 * 1024 if self.conditions.chance(0.8) else 0
        return {
            "input_tokens": read,
            "output_tokens": written,
            "total_tokens": read + written,
            "input_token_details": {"cache_read": cached, "cache_creation": reply.cache_write_tokens},
            "output_token_details": {"reasoning": reply.reasoning_tokens},
        }


def _tokens(text: str, calls: Sequence[Any]) -> int:
    return 4 + len(text) // CHARS_PER_TOKEN + 24 * len(calls)


def _chunks(message: AIMessage, first_s: float, rest_s: float) -> Iterator[tuple[float, ChatGenerationChunk]]:
    """A few words at a time, and then the tool calls and the usage, each with the pause before it."""
    pieces = re.findall(r"\s*(?:\S+\s*){1,12}", message.text) or [message.text]
    pause_s = first_s
    for piece in pieces:
        yield pause_s, ChatGenerationChunk(message=AIMessageChunk(content=piece, id=message.id))
        pause_s = rest_s / len(pieces)
    last = AIMessageChunk(
        content="",
        id=message.id,
        tool_call_chunks=[
            {"name": call["name"], "args": json.dumps(call["args"]), "id": call["id"], "index": index}
            for index, call in enumerate(message.tool_calls)
        ],
        usage_metadata=message.usage_metadata,
        response_metadata=message.response_metadata,
        chunk_position="last",
    )
    yield pause_s, ChatGenerationChunk(message=last)
