"""Seeded LangGraph runs, as OpenInference reports them: every span repeats the history so far."""

import json
import random
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from uuid import UUID

from benchmarks.prose import Prose

SECOND = 10**9
MODELS = ["gpt-4.1-2025-04-14"] * 5 + ["gpt-4.1-mini-2025-04-14"] * 4 + ["claude-sonnet-4-5-20250929"]
TOOLS = ["lookup_order", "search_docs", "check_stock"]
USERS = 5000
DOCUMENTS = 3000
USAGE_DETAILS = (
    '"completion_tokens_details": {"accepted_prediction_tokens": 0, "audio_tokens": 0, "reasoning_tokens": 0, '
    '"rejected_prediction_tokens": 0, "text_tokens": null}, "prompt_tokens_details": {"audio_tokens": 0, '
    '"cache_write_tokens": null, "cached_tokens": 0, "image_tokens": null, "text_tokens": null}}, '
    '"system_fingerprint": null, "logprobs": null, "invalid_tool_calls": [], "service": {"tier": "default"'
)


@dataclass(slots=True)
class Span:
    trace_id: bytes
    span_id: bytes
    parent_id: bytes
    name: str
    start_ns: int
    end_ns: int
    attributes: dict[str, str | int]
    failed: bool = False


@dataclass
class Run:
    rng: random.Random
    prose: Prose
    agent: str
    now: int
    spans: list[Span] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.trace_id, self.root_id, self.start = self.rng.randbytes(16), self.rng.randbytes(8), self.now
        user = int(USERS * self.rng.random() ** 2)
        self.thread = f"chat-{user}-{self.now // (3600 * SECOND)}-{self.rng.randrange(20)}"
        self.metadata = {"user_id": f"user-{user}", "thread_id": self.thread, "plan": "pro" if user % 7 else "team"}
        self.model, self.step = self.rng.choice(MODELS), 0
        self.graph_id, self.namespace = self.root_id, ""
        self.system = self.prose.text(random.Random(self.agent), 600)
        self.history: list[tuple[str, str, str]] = []  # role, text, the message as JSON
        self.say("human", f"{self.text(160)} order A{self.rng.randrange(10**8)}")
        self.question = self.state()

    def text(self, letters: int) -> str:
        return self.prose.text(self.rng, letters)

    def uuid(self) -> str:
        return str(UUID(int=self.rng.getrandbits(128)))

    def say(self, role: str, text: str, extra: str = "") -> str:
        data = f'"content": {json.dumps(text)}, "additional_kwargs": {{}}, "type": "{role}", "id": "lc_{self.uuid()}"'
        message = f'{{"type": "{role}", "data": {{{data}{extra}}}}}'
        self.history.append((role, text, message))
        return message

    def state(self) -> str:
        return f'{{"messages": [{", ".join(message for _, _, message in self.history)}]}}'

    def add(
        self, name: str, kind: str, ids: tuple[bytes, bytes], start: int, metadata: str, io: tuple[str, str]
    ) -> Span:
        attributes: dict[str, str | int] = {
            "input.value": io[0],
            "input.mime_type": "application/json",
            "output.value": io[1],
            "output.mime_type": "application/json",
            "session.id": self.thread,
            "metadata": metadata,
            "openinference.span.kind": kind,
        }
        self.now += 200_000
        self.spans.append(Span(self.trace_id, *ids, name, start, self.now, attributes))
        return self.spans[-1]

    def node(
        self, name: str, work: Callable[[bytes, str], str], *, same_step: bool = False, route: bool = False
    ) -> None:
        self.step += not same_step
        place = {
            "langgraph_step": self.step,
            "langgraph_node": name,
            "langgraph_triggers": [f"branch:to:{name}"],
            "langgraph_path": ["__pregel_pull", name],
            "langgraph_checkpoint_ns": f"{self.namespace}{name}:{self.uuid()}",
        }
        metadata, span_id, start, before = (
            json.dumps(self.metadata | place),
            self.rng.randbytes(8),
            self.now,
            self.state(),
        )
        self.now += 200_000
        message = work(span_id, metadata)
        if route:
            self.add("route", "CHAIN", (self.rng.randbytes(8), span_id), self.now, metadata, (self.state(), "tools"))
        self.add(name, "CHAIN", (span_id, self.graph_id), start, metadata, (before, f'{{"messages": [{message}]}}'))

    def call_model(self, parent: bytes, metadata: str) -> str:
        start, prompt = self.now, [("system", self.system, ""), *self.history]
        self.now += int(self.rng.lognormvariate(0, 0.5) * SECOND)
        sent = f'{{"messages": [[{{"type": "system", "data": {{"content": "{self.system}"}}}}, {self.state()[14:-1]}]}}'
        text = self.text(280)
        tokens_in, tokens_out = sum(len(text) for _, text, _ in prompt) // 4, len(text) // 4
        usage = f'"input_tokens": {tokens_in}, "output_tokens": {tokens_out}, "total_tokens": {tokens_in + tokens_out}'
        reply = (
            f'"model_name": "{self.model}", "id": "chatcmpl-{self.rng.randbytes(12).hex()}", "finish_reason": "stop"'
        )
        reply += (
            f', "token_usage": {{"completion_tokens": {tokens_out}, "prompt_tokens": {tokens_in}, {USAGE_DETAILS}}}'
        )
        message = self.say("ai", text, f', "response_metadata": {{{reply}}}, "usage_metadata": {{{usage}}}')
        received = f'{{"generations": [[{{"text": "{text}", "type": "ChatGeneration", "message": {message}}}]]}}'
        span = self.add("ChatOpenAI", "LLM", (self.rng.randbytes(8), parent), start, metadata, (sent, received))
        for index, (role, said, _) in enumerate(prompt[:50]):
            span.attributes[f"llm.input_messages.{index}.message.role"] = role
            span.attributes[f"llm.input_messages.{index}.message.content"] = said
        span.attributes |= {
            "llm.output_messages.0.message.role": "assistant",
            "llm.output_messages.0.message.content": text,
            "llm.invocation_parameters": f'{{"model": "{self.model}", "stream": false, "temperature": 0.2}}',
            "llm.model_name": self.model,
            "llm.token_count.prompt": tokens_in,
            "llm.token_count.completion": tokens_out,
            "llm.token_count.total": tokens_in + tokens_out,
        }
        return message

    def call_tool(self, parent: bytes, metadata: str) -> str:
        start, name = self.now, self.rng.choice(TOOLS)
        self.now += int(self.rng.expovariate(5) * SECOND)
        message = self.say("tool", json.dumps({"id": self.rng.randrange(10**7), "text": self.text(420)}))
        arguments = json.dumps({"query": self.text(30)})
        span = self.add(name, "TOOL", (self.rng.randbytes(8), parent), start, metadata, (arguments, message))
        span.attributes["tool.name"] = name
        span.failed = self.rng.random() < 0.01
        return message

    def retrieve(self, parent: bytes, metadata: str) -> str:
        """From a fixed set of documents, some of which are asked for far more than others."""
        start, query = self.now, self.history[-1][1]
        self.now += int(self.rng.expovariate(10) * SECOND)
        numbers = [int(DOCUMENTS * self.rng.random() ** 2) for _ in range(4)]
        texts = [self.prose.text(random.Random(number), 700) for number in numbers]
        found = [{"page_content": t, "metadata": {"source": f"kb/{n}.md"}} for n, t in zip(numbers, texts, strict=True)]
        io = (query, json.dumps({"documents": found}))
        span = self.add("VectorStoreRetriever", "RETRIEVER", (self.rng.randbytes(8), parent), start, metadata, io)
        for index, document in enumerate(found):
            span.attributes[f"retrieval.documents.{index}.document.content"] = texts[index]
            span.attributes[f"retrieval.documents.{index}.document.metadata"] = json.dumps(document["metadata"])
        return self.say("tool", "\n\n".join(texts))

    def delegate(self, parent: bytes, metadata: str) -> str:
        """To a subgraph with a tool loop of its own, which hands back only its last message."""
        outer, history = (self.graph_id, self.namespace, self.step), self.history
        start, before, self.history = self.now, self.state(), history.copy()
        self.graph_id, self.step = self.rng.randbytes(8), 0
        self.namespace = json.loads(metadata)["langgraph_checkpoint_ns"] + "|"
        tool_loop(self, self.rng.randint(0, 2))
        self.add("LangGraph", "CHAIN", (self.graph_id, parent), start, metadata, (before, self.state()))
        (self.graph_id, self.namespace, self.step), self.history = outer, [*history, self.history[-1]]
        return self.history[-1][2]

    def finish(self) -> list[Span]:
        io = (self.question, self.state())
        root = self.add(self.agent, "CHAIN", (self.root_id, b""), self.start, json.dumps(self.metadata), io)
        root.failed = self.rng.random() < 0.01
        return self.spans


def tool_loop(run: Run, turns: int, window: int = 1000) -> None:
    for _ in range(turns):
        run.node("agent", run.call_model, route=True)
        run.node("tools", run.call_tool)
        del run.history[:-window]
    run.node("agent", run.call_model, route=True)


def map_reduce(run: Run) -> None:
    run.node("plan", run.call_model, route=True)
    summaries = []
    for index in range(run.rng.randint(4, 20)):
        run.history = run.history[:1]
        run.say("human", run.text(1200))
        run.node("summarise", run.call_model, same_step=index > 0)
        summaries.append(run.history[-1])
    run.history = run.history[:1] + summaries
    run.node("combine", run.call_model)


def retrieval(run: Run) -> None:
    for _ in range(run.rng.choice((1, 1, 1, 2))):
        run.node("rewrite", run.call_model)
        run.node("retrieve", run.retrieve, route=True)
    run.node("answer", run.call_model)


def supervisor(run: Run) -> None:
    for _ in range(run.rng.randint(1, 3)):
        run.node("supervisor", run.call_model, route=True)
        run.node(run.rng.choice(["orders", "refunds", "shipping"]), run.delegate)
    run.node("supervisor", run.call_model, route=True)


SHAPES: dict[str, Callable[[Run], None]] = {
    "agents": lambda run: tool_loop(run, run.rng.choice((0, 1, 1, 2, 2, 2, 3, 3, 4))),  # 14 spans a run
    "chats": lambda run: run.node("chat", run.call_model),
    "loops": lambda run: tool_loop(run, run.rng.randint(5, 15)),
    "map-reduce": map_reduce,
    "huge-run": lambda run: tool_loop(run, 2000, window=6),
    "retrieval": retrieval,
    "supervisor": supervisor,
}


def spans(prose: Prose, shape: str, seed: int, count: int, start_s: float, end_s: float) -> Iterator[Span]:
    """Whole runs until there are `count` spans, spread over a range of epoch seconds. Children come before parents."""
    rng, made = random.Random(seed), 0
    while made < count:
        start_ns = int((start_s + (end_s - start_s) * made / count) * SECOND)
        run = Run(rng, prose, rng.choice(["support", "support", "research", "billing"]), start_ns)
        SHAPES[shape](run)
        made += len(run.finish())
        yield from run.spans
