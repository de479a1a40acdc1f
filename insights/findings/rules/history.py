"""Conversations that don't carry on from one turn to the next. These rules look at a run beside earlier ones."""

import json
from collections.abc import Iterator, Sequence
from datetime import timedelta
from itertools import pairwise

from insights.findings.case import Case, Observation, without_digits
from insights.findings.kinds import Kind
from traces.messages import Message, Text, read_messages
from traces.models import Trace
from traces.spans import Span
from traces.text import MAX_EXCERPT, excerpt

CARRIED_TURNS = 2  # one could be a conversation forked on purpose
LONE_TURNS = 5
TURN_GAP = timedelta(minutes=5)


def _opening(case: Case) -> Span | None:
    """What a turn began with: the state of its first node, or with no graph its first prompt."""
    if case.nodes:
        return next((node for node in case.nodes if node.report.scope is None), None)
    return next((call for call in case.calls[:1] if call.node is None), None)


def _conversation(case: Case, span: Span | None) -> list[Message]:
    return [message for message in read_messages(case.input(span)) if message.role != "system"] if span else []


def lost_history(case: Case, previous: Case) -> Iterator[Observation]:
    opening, earlier = _opening(case), _opening(previous)
    if opening is None or earlier is None or _has_grown(case.trace, opening, previous.trace, earlier):
        return
    if [message.role for message in _conversation(case, opening)] != ["user"]:
        return
    if earlier.is_node:
        graph = previous.run.by_id.get(earlier.report.parent_id or "")
        held, verb = read_messages(previous.output(graph)) if graph else [], "ended"
    else:
        # Outside a graph, a provider may be keeping the history, unless the app is seen to send it.
        held, verb = _conversation(previous, earlier), "began"
    if any(message.role == "assistant" for message in held):
        message = (
            f"Thread {case.trace.thread_id} lost its history: the previous turn {verb} with {len(held)} "
            f"message{'s' * (len(held) > 1)}, and this one began with only the new question."
        )
        yield Observation(Kind.LOST_HISTORY, opening, message)


def _has_grown(trace: Trace, opening: Span, previous: Trace, earlier: Span) -> bool:
    """Clears most turns without reading them: the opening is larger than a longer question alone would make it."""
    question = trace.head.question or ""
    if len(question) >= MAX_EXCERPT:
        return False
    growth = (opening.report.input_bytes or 0) - (earlier.report.input_bytes or 0)
    return growth > len(json.dumps(question)) + len(previous.head.answer or "")


def thread_per_turn(case: Case, recent: Sequence[Trace]) -> Iterator[Observation]:
    """`case` is the first run of its thread, and `recent` are its agent's latest runs, newest first."""
    trace, opening = case.trace, _opening(case)
    before = [run for run in recent if run.user_id == trace.user_id and run.started_at < trace.started_at]
    if opening is None or len(before) < CARRIED_TURNS:
        return
    said = {(message.role, _words(message)) for message in _conversation(case, opening)}
    carried = {
        run.head.question: run.thread_id
        for run in before
        if {("user", run.head.question), ("assistant", run.head.answer)} <= said
    }
    if (threads := len(set(carried.values()) - {None, trace.thread_id})) >= CARRIED_TURNS:
        evidence = f"this turn carries the messages of {threads} earlier turns, each from another thread"
    elif said and trace.user_id and _never_continues(recent) and _is_one_sitting([trace, *before[: LONE_TURNS - 1]]):
        evidence = f"one user sent {LONE_TURNS} messages in a row, and no recent thread has a second turn"
    else:
        return
    message = f"The app seems to make a new thread id for each turn: {evidence}."
    yield Observation(Kind.THREAD_PER_TURN, opening, message, node="")


def _words(message: Message) -> str:
    return excerpt(" ".join(part.text for part in message.parts if isinstance(part, Text)))


def _never_continues(recent: Sequence[Trace]) -> bool:
    threads = [run.thread_id for run in recent if not run.resumed]
    return None not in threads and len(set(threads)) == len(threads)


def _is_one_sitting(turns: list[Trace]) -> bool:
    """Newest first. A person waits for each answer, and a script's questions differ only in their digits."""
    gaps = (
        later.started_at - turn.started_at - timedelta(microseconds=turn.duration_us or 0)
        for later, turn in pairwise(turns)
    )
    questions = {without_digits(turn.head.question or "") for turn in turns}
    return len(questions) == LONE_TURNS and all(timedelta(0) <= gap <= TURN_GAP for gap in gaps)
