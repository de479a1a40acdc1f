"""What a client tells us, in one shape for every protocol and convention.

These structs are stored as MessagePack arrays, so a field may be appended but never moved or removed without a new
format version (`traces/packing.py`). Times are microseconds since the epoch and money is picodollars.
"""

from decimal import Decimal
from typing import Any, Literal

from msgspec import Struct, field

PICO_PER_USD = 10**12

# Whether a span is a graph node depends on its parent, so `traces/tree.py` decides that and no report claims it.
Kind = Literal["agent", "model", "tool", "retriever", "embedding", "other"]
# A handoff (a `Command` aimed at the parent graph) is "ok".
Outcome = Literal["ok", "error", "interrupted", "cancelled", "stopped"]


class Usage(Struct, array_like=True, frozen=True, order=True, gc=False):
    """Tokens as the provider bills them."""

    input: int = 0  # cache reads and writes included
    output: int = 0  # reasoning included
    cache_read: int = 0
    cache_write: int = 0  # both lifetimes
    cache_write_1h: int = 0
    reasoning: int = 0


class Report(Struct, array_like=True, gc=False):
    """The slim facts of a span's start, its end, or both. `None` means "not said", so reports can be merged.

    Text holds no NUL or lone surrogate and is cut to length: pass it through `traces.text.label` or `excerpt`.
    """

    span_id: str  # lower-case hex, as sent
    parent_id: str | None = None
    name: str | None = None
    kind: Kind | None = None
    started_us: int | None = None
    ended_us: int | None = None  # None while the span runs
    outcome: Outcome | None = None  # set exactly when `ended_us` is
    message: str | None = None  # "Type: text" of the error, an interrupt's question, or why the run was stopped
    entry: bool | None = None  # its parent lives in another process or tracer, and may never reach us
    setup: bool | None = None  # building an agent rather than running one: alone, it makes no run
    source: str | None = None  # the instrumentation: an OTLP scope, "langsmith" or "wakeline"
    service: str | None = None  # the service or LangSmith project

    # Said of the whole run, by any of its spans.
    agent: str | None = None  # only a name that the app chose, never a guess
    thread_id: str | None = None
    user_id: str | None = None
    tags: tuple[str, ...] | None = None  # the app's own, sorted
    metadata: tuple[tuple[str, str], ...] | None = None  # the app's own scalar values, sorted
    question: str | None = None  # the user's words, on spans with no `task` that have an input
    answer: str | None = None
    resumed: bool | None = None  # the input was `Command(resume=...)`; `question` then holds the person's reply
    graph_version: str | None = None  # `Declaration.version` of the watched graph

    # LangGraph. Every span inside a node carries that node's values.
    node: str | None = None
    scope: str | None = None  # names of the enclosing nodes joined by "/"; None in the top graph
    task: int | None = None  # `traces.text.fingerprint` of langgraph_checkpoint_ns: one execution of one node
    step: int | None = None
    after: tuple[str, ...] | None = None  # the nodes that led here, where the client knows; else the whole last step

    # Model calls. `usage` is also set on any other span that claims some.
    model: str | None = None  # as returned, else as requested
    provider: str | None = None
    response_id: str | None = None
    usage: Usage | None = None
    reported_cost: int | None = None
    first_token_us: int | None = None
    # On a node: the usage and model on the last message of its output, for a call that lost its own.
    echoed_usage: Usage | None = None
    echoed_model: str | None = None

    # Filled in from the content when a report is packed.
    input_bytes: int | None = None
    output_bytes: int | None = None
    # Fingerprints of a tool's input and output, ignoring digits and message ids. Equal ones mean no progress.
    input_shape: int | None = None
    output_shape: int | None = None
    failed_tool_message: bool | None = None  # a node's output holds a ToolMessage with status "error"


class Content(Struct, array_like=True, gc=False):
    """The bulky part of a report. Each value is JSON text, kept as the client sent it so that numbers stay whole.

    Text that turns out not to be JSON is shown as a string, and NULs and NaNs are mended when it is read.
    """

    input: bytes | None = None
    output: bytes | None = None
    attributes: bytes | None = None  # an object; whatever no other field holds
    error: bytes | None = None  # a string: the whole error with its stack

    @property
    def size(self) -> int:
        return len(self.input or b"") + len(self.output or b"") + len(self.attributes or b"") + len(self.error or b"")


class Event(Struct, gc=False):
    trace_id: str  # 32 lower-case hex digits
    report: Report
    content: Content


class ScoreReport(Struct, array_like=True):
    id: str  # 32 hex digits; the same id again is the same score
    name: str
    created_us: int
    trace_id: str | None = None
    span_id: str | None = None  # enough alone for a LangSmith run
    value: bool | float | None = None
    text: str | None = None
    comment: str | None = None


class Limits(Struct, omit_defaults=True):
    """What one run may use before the SDK stops it."""

    steps: int | None = None
    tokens: int | None = None
    cost_usd: Decimal | None = None
    seconds: float | None = None


class DeclaredEdge(Struct):
    source: str
    target: str
    conditional: bool = False


class NodeLabel(Struct):
    name: str
    icon: str = ""


class Declaration(Struct):
    """A graph as `wakeline.watch` describes it. A subgraph's nodes are named "outer/inner"."""

    agent: str
    version: str  # a hash of the topology
    nodes: list[str]
    edges: list[DeclaredEdge]
    labels: dict[str, NodeLabel] = field(default_factory=dict)
    limits: Limits = field(default_factory=Limits)


class Delivery(Struct):
    """One request, decoded."""

    events: list[Event] = field(default_factory=list)
    scores: list[ScoreReport] = field(default_factory=list)
    declarations: list[Declaration] = field(default_factory=list)
    alive: list[str] = field(default_factory=list)  # ids of the traces that the sender is still running
    asks: dict[str, Any] = field(default_factory=dict)  # the SDK's `brake` object, answered by `alerts.brake`
    rejected: list[str] = field(default_factory=list)  # one sentence for each span that was left out
    warnings: list[str] = field(default_factory=list)  # spans that were kept, but changed
