"""A prompt or a state that swells during a run."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

import msgspec

from insights.findings import words
from insights.findings.case import Case, Observation, called_tools, follows
from insights.findings.kinds import Kind
from traces.messages import Message, ToolResult, read_messages
from traces.spans import Span
from traces.text import excerpt

# Either one step adds this much and nearly doubles a node's prompt, or the run's prompts creep this far.
JUMP_TOKENS, JUMP_TIMES = 10_000, 1.8
CREEP_TOKENS, CREEP_TIMES = 50_000, 10
STATE_BYTES, STATE_TIMES = 250_000, 5


def _prompt(call: Span) -> int:
    return call.billed.input if call.billed else 0


def _size(value: Any) -> int:
    return len(msgspec.json.encode(value))


def token_growth(case: Case) -> Iterator[Observation]:
    if case.trace.input_tokens < JUMP_TOKENS:
        return
    calls = [call for call in case.calls if _prompt(call) and not _is_usual_prompt(case, call)]
    if not calls:
        return
    earlier = _predecessors(case)
    steps = [(before, call) for call in calls if (before := earlier.get(call.report.span_id))]
    jumps = [(a, b) for a, b in steps if _prompt(b) >= max(_prompt(a) + JUMP_TOKENS, _prompt(a) * JUMP_TIMES)]
    first, peak = next(call for call in case.calls if _prompt(call)), max(calls, key=_prompt)
    if jumps:
        before, call = max(jumps, key=lambda pair: _prompt(pair[1]) - _prompt(pair[0]))
    elif _prompt(peak) >= max(CREEP_TOKENS, _prompt(first) * CREEP_TIMES) and follows(first, peak):
        before, call = first, peak
    else:
        return
    message = (
        f"The prompt{words.place(call)} grew from {_prompt(before):,} to {_prompt(call):,} tokens"
        f"{words.step(call)}.{_what_swelled(case, before, call)}"
    )
    yield Observation(Kind.TOKEN_GROWTH, call, message)


def _is_usual_prompt(case: Case, call: Span) -> bool:
    """The agent's runs often use this many tokens, or this node's prompts are about this large on average."""
    norm, spend = case.norms.tokens, case.norms.spend.get(call.node or "")
    if norm and (case.trace.tokens or 0) <= 1.5 * norm.median:
        return True
    return bool(spend and _prompt(call) * spend.model_calls <= 2 * spend.input_tokens)


def _predecessors(case: Case) -> dict[str, Span]:
    """For each call, the same node's call before it. Another node's prompt is another prompt."""
    last: dict[tuple[str | None, str | None], Span] = {}
    found = {}
    for call in filter(_prompt, case.calls):
        lane = case.graph_of(call), call.node
        if lane in last and follows(last[lane], call):
            found[call.report.span_id] = last[lane]
        last[lane] = call
    return found


def _what_swelled(case: Case, before: Span, call: Span) -> str:
    old = {msgspec.json.encode(message) for message in read_messages(case.input(before))}
    messages = read_messages(case.input(call))
    tool_names = called_tools(messages)
    added: Counter[tuple[str, str]] = Counter()
    counts: Counter[tuple[str, str]] = Counter()
    for message in messages:
        if (encoded := msgspec.json.encode(message)) not in old:
            source = _source(message, tool_names)
            added[source] += len(encoded)
            counts[source] += 1
    if not added:
        return ""
    [(source, size)] = added.most_common(1)
    (noun, origin), count = source, counts[source]
    what = f"{count} {noun}s" if count > 1 else f"one {noun}"
    return f" The largest addition is {what}{origin}, at {words.size(size)}."


def _source(message: Message, tool_names: dict[str | None, str]) -> tuple[str, str]:
    """A noun, and what follows it."""
    for part in message.parts:
        if isinstance(part, ToolResult):
            return "result", f" of {excerpt(part.name or tool_names.get(part.id) or 'a tool', 80)}"
    return f"{message.role} message", ""


def state_growth(case: Case) -> Iterator[Observation]:
    if not case.nodes:
        return
    first = case.nodes[0]
    limit = max(STATE_BYTES, STATE_TIMES * (first.report.input_bytes or 0))
    peak = max(case.nodes, key=lambda node: node.report.input_bytes or 0)
    if (size := peak.report.input_bytes or 0) < limit:
        return
    state, start = case.input(peak), case.input(first)
    field = _most_grown(start, state)
    if field == "messages" and any(_prompt(call) * 10 > size for call in case.calls):
        return  # the model is sent all of it, so this is token growth
    writers = [node for node in case.nodes if node.started_us < peak.started_us] or [peak]
    written: Counter[str | None] = Counter()
    for node in writers:
        written[node.node] += node.report.output_bytes or 0
    writer = max(writers, key=lambda node: written[node.node])
    message = (
        f"The state grew from {words.size(first.report.input_bytes or 0)} to {words.size(size)}{words.step(peak)}"
        f"{f', mostly in its field {excerpt(field, 80)}' if field else ''}. Node {writer.node} wrote the most."
    )
    yield Observation(Kind.STATE_GROWTH, writer, message)


def _most_grown(start: Any, state: Any) -> str | None:
    if not isinstance(start, dict) or not isinstance(state, dict):
        return None
    if state.keys() <= {"inputs", "tags", "metadata", "kwargs"} and "inputs" in state:  # OpenLLMetry's wrapper
        return _most_grown(start.get("inputs"), state["inputs"])
    return max(state, key=lambda key: _size(state[key]) - _size(start.get(key)), default=None)
