"""Tools and providers that fail."""

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator

from insights.findings import words
from insights.findings.case import Case, Observation, called_tools
from insights.findings.kinds import Kind
from traces.clock import MINUTE
from traces.messages import Message, ToolResult, in_words, read_messages
from traces.spans import Span
from traces.text import excerpt, label

STORM_FAILURES = 4  # one more than LangGraph's and the providers' own clients attempt by default
STORM_WINDOW_US = 5 * MINUTE
MAX_NODES_READ = 20  # each is two queries, and a run that fails so often has made its point
UNNAMED = "(unnamed)"

# How LangGraph's tool node, in Python and in JavaScript, answers a call to a tool that it doesn't have.
_NO_SUCH_TOOL = re.compile(r'Error: (?:(.{1,200}?) is not a valid tool|Tool "(.{1,200}?)" not found)')


def _often(count: int) -> str:
    return f" {count} times" if count > 1 else ""


def tool_errors(case: Case) -> Iterator[Observation]:
    failures: dict[tuple[Kind, str], list[tuple[Span, str | None]]] = defaultdict(list)
    for tool in case.tools:
        if tool.report.outcome == "error":
            failures[Kind.TOOL_ERROR, tool.report.name or UNNAMED].append((tool, tool.report.message))
    raised = {(tool.report.task, name) for (_, name), found in failures.items() for tool, _ in found}
    raised |= {(task, UNNAMED) for task, _ in raised}
    for node, name, text in _failed_results(case):
        if unknown := _NO_SUCH_TOOL.match(text or ""):
            failures[Kind.UNKNOWN_TOOL, unknown[1] or unknown[2]].append((node, text))
        elif (node.report.task, name) not in raised:
            failures[Kind.TOOL_ERROR, name].append((node, text))
    for (kind, name), found in failures.items():
        span, text = found[0]
        if kind == Kind.UNKNOWN_TOOL:
            message = f"The model called {excerpt(name, 80)}{_often(len(found))}, a tool that does not exist."
        else:
            message = f"Tool {name} failed{_often(len(found))}{words.error(text)}"
        yield Observation(kind, span, message, subject=name)


def _failed_results(case: Case) -> Iterator[tuple[Span, str, str | None]]:
    """An unknown tool makes no span, and an error that a tool handles leaves its span well. Only a message tells."""
    flagged = [node for node in case.nodes if node.report.failed_tool_message]
    seen: set[str | None] = set()
    # By their ends, so that a subgraph's own node comes before the node that passes its messages on.
    for node in sorted(flagged, key=lambda node: (node.report.ended_us or 0, -node.started_us))[:MAX_NODES_READ]:
        if results := [result for result in _failures(read_messages(case.output(node))) if result.id not in seen]:
            given = read_messages(case.input(node))
            inherited, names = {result.id for result in _failures(given)}, called_tools(given)
            for result in results:
                seen.add(result.id)
                if result.id not in inherited:
                    yield node, label(result.name or names.get(result.id) or UNNAMED), in_words(result.content)


def _failures(messages: list[Message]) -> list[ToolResult]:
    return [part for message in messages for part in message.parts if isinstance(part, ToolResult) and part.failed]


def failed_calls(case: Case) -> dict[str, list[Span]]:
    """By provider."""
    failed = defaultdict(list)
    for call in case.calls:
        if call.report.outcome == "error":
            failed[call.report.provider or call.model or "the model"].append(call)
    return failed


def retry_storm(case: Case) -> Iterator[Observation]:
    for provider, calls in failed_calls(case).items():
        starts = [call.started_us for call in calls]
        bursts = (range(index, bisect_right(starts, start + STORM_WINDOW_US)) for index, start in enumerate(starts))
        burst = max(bursts, key=len)
        if len(burst) >= STORM_FAILURES:
            first, last = calls[burst[0]], calls[burst[-1]]
            during = words.duration((last.report.ended_us or 0) - first.started_us)
            message = f"{len(burst)} calls to {provider} failed within {during}{words.error(last.report.message)}"
            yield Observation(Kind.RETRY_STORM, first, message, subject=provider)
