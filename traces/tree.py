"""What only the tree can tell: which spans are graph nodes, and which count as model calls."""

from collections import defaultdict
from dataclasses import dataclass

from msgspec import Struct
from msgspec.structs import replace

from traces.records import Usage
from traces.spans import CALL_KINDS, Span, fullest
from traces.text import label

START = "__start__"


@dataclass(slots=True)
class Claim:
    """A span that is a model call or carries usage, and what the claims beneath it add up to."""

    span: Span
    above: Claim | None
    node: Span | None
    usage: Usage | None
    model: str | None
    calls_below: bool = False
    tokens_below: int | None = None
    counted: bool = False


class Place(Struct, gc=False):
    """What a span inherits from its ancestors."""

    rooted: bool  # no ancestor that could be its node is missing
    task: int | None = None
    node_name: str | None = None
    node: Span | None = None
    claim: Claim | None = None


def resolve(spans: dict[str, Span], only: set[str] | None = None) -> list[Span]:
    """Sets the spans' derived fields, and returns those whose bill changed.

    With `only`, `spans` is part of a larger trace, and just the named spans are judged.
    """
    claims = _walk(spans, only)
    _choose_counted(claims)
    _recover_usage(claims)
    changed = []
    for claim in claims:
        span = claim.span
        if only is not None:
            if span.report.span_id not in only:
                continue
            # The calls that it repeats may lie outside this part, and overcounting could trip a budget.
            claim.counted &= span.report.kind in CALL_KINDS
        verdict = (claim.counted, claim.model, claim.usage if claim.counted else None)
        if verdict != (span.counted, span.model, span.billed):
            span.counted, span.model, span.billed = verdict
            changed.append(span)
    return changed


def _walk(spans: dict[str, Span], only: set[str] | None) -> list[Claim]:
    """Marks the nodes, and lists the claims with ancestors first."""
    children: dict[str | None, list[Span]] = defaultdict(list)
    stack = []
    for span in spans.values():
        report = span.report
        if report.parent_id in spans:
            children[report.parent_id].append(span)
        else:
            stack.append((span, Place(rooted=report.parent_id is None or bool(report.entry))))

    claims: list[Claim] = []
    while stack or children:
        if not stack:  # only spans that are their own ancestors are left
            stack = [(span, Place(rooted=False)) for span in children.pop(min(children, key=str))]
        span, place = stack.pop()
        report = span.report
        is_node = False
        if report.node is not None and report.task != place.task:
            is_node = _opens_task(span, place)
            name = label(f"{report.scope}/{report.node}") if report.scope else report.node
            place = Place(True, report.task, name, span if is_node else place.node, place.claim)
        if only is None or report.span_id in only:
            span.is_node, span.node = is_node, place.node_name
        if span.claims_usage:
            usage, model = (span.pooled.usage, span.pooled.model) if span.pooled else (report.usage, report.model)
            claims.append(Claim(span, place.claim, place.node, usage, model))
            place = replace(place, claim=claims[-1])
        elif report.kind == "tool" and place.claim and place.claim.span.report.kind in CALL_KINDS:
            # A tool that runs while a model streams makes calls of its own.
            place = replace(place, claim=place.claim.above)
        for child in children.pop(report.span_id, ()):
            stack.append((child, place))
    return claims


def _opens_task(span: Span, place: Place) -> bool:
    report = span.report
    if report.node == START or report.kind not in (None, "other", "agent"):
        return False
    # Over OTLP children arrive first. Until the parent does, only the name tells a node from a step inside it.
    return place.rooted or report.name == report.node


def _choose_counted(claims: list[Claim]) -> None:
    """Usage counts where it is innermost, since ancestors repeat it."""
    for claim in reversed(claims):
        claim.counted = claim.span.repeat_of is None and not _repeats_calls_below(claim)
        above = claim.above
        if above is None:
            continue
        above.calls_below = True
        above.model = above.model or claim.model
        own = _size(claim.usage) if claim.usage and (claim.counted or claim.span.repeat_of) else None
        if above.span.pooled and claim.span.repeat_of:
            continue  # the outer report of a pair is the one that counts
        if own is not None or claim.tokens_below is not None:
            above.tokens_below = (above.tokens_below or 0) + (own or 0) + (claim.tokens_below or 0)
    for claim in claims:
        # An attempt with no usage inside a span that has the usage is the same call.
        if claim.usage is None and claim.above and claim.above.counted:
            claim.counted = False


def _size(usage: Usage) -> int:
    # Reports of one call disagree about cached input far more often than about output.
    return usage.output or usage.input


def _repeats_calls_below(claim: Claim) -> bool:
    if claim.usage is None:
        return claim.calls_below and claim.span.pooled is None
    if claim.tokens_below is None:
        return False
    report = claim.span.report
    if report.kind not in CALL_KINDS:
        return True
    own = _size(claim.usage)
    return claim.tokens_below == own or (claim.tokens_below < own and report.response_id is None)


def _recover_usage(claims: list[Claim]) -> None:
    """A node's output repeats the usage of its last call, which that call may have lost or given without details."""
    echoed = [(c, c.node.report) for c in claims if c.counted and c.node and c.node.report.echoed_usage]
    echoed.sort(key=lambda pair: (pair[0].span.report.ended_us, pair[0].span.report.span_id))
    reported = {(claim.usage.input, claim.usage.output) for claim in claims if claim.usage} if echoed else ()
    for claim, node in {node.span_id: (claim, node) for claim, node in echoed}.values():
        echo = node.echoed_usage
        if echo is None or echo == claim.usage or claim.span.report.outcome != "ok":
            continue
        if claim.usage:
            if (echo.input, echo.output) == (claim.usage.input, claim.usage.output):
                claim.usage = fullest([claim.usage, echo])
            continue
        returned_whole_state = (node.output_bytes or 0) >= (node.input_bytes or 0)
        if not (returned_whole_state and (echo.input, echo.output) in reported):  # else an earlier call's message
            claim.usage, claim.model = echo, node.echoed_model or claim.model
