"""Whatever a client sends, the rules answer, since an error in one would hold up the run's indexing."""

import json
import random

import pytest

from insights.findings.case import Case
from insights.findings.kinds import Kind
from insights.findings.norms import Norm, Norms
from insights.findings.rules import observe
from insights.findings.rules.history import lost_history, thread_per_turn
from traces import summary, tally, tree
from traces.clock import SECOND, moment
from traces.measures import Sums
from traces.models import Head, Trace
from traces.records import Content, Report, Usage
from traces.runs import Run
from traces.spans import Span, in_start_order

NOW_US = 1_800_000_000 * SECOND
FAILURE = {"role": "tool", "status": "error", "content": "Error: x is not a valid tool"}
VALUES = [
    None,
    10**40,
    "",
    [],
    {"inputs": 1},
    {"messages": [FAILURE]},
    {"messages": [["user", "a"]]},
    [["ai", "\ud800"]],
]


class OddRun(Run):
    def content(self, span_id):
        rng = random.Random(f"{span_id}{len(self.spans)}")
        return Content(*(rng.choice([None, b"{", json.dumps(rng.choice(VALUES)).encode()]) for _ in range(2)))


def odd_case(rng):
    def one_of(*values):
        return rng.choice(values)

    spans = {}
    for number in range(one_of(1, 3, 12, 120)):
        node, outcome = one_of(None, "a", "b"), one_of(None, "ok", "ok", "error")
        started = NOW_US - rng.randrange(400) * SECOND
        report = Report(
            str(number),
            parent_id=one_of(None, "0", "0", "0", "lost", str(rng.randrange(12))),
            name=one_of(None, node),
            kind=one_of(None, "other", "model", "tool"),
            started_us=started,
            ended_us=outcome and started + one_of(-1, 0, 9 * SECOND),
            outcome=outcome,
            message=one_of(None, "GraphRecursionError"),
            source=one_of(None, "wakeline"),
            node=node,
            scope=node and one_of(None, None, "a"),
            task=node and rng.randrange(60),
            step=one_of(None, number),
            usage=one_of(None, Usage(), Usage(one_of(1, 60_000, 2**40), 1)),
            input_bytes=one_of(None, 0, 10**6),
            output_shape=one_of(None, 1),
            failed_tool_message=one_of(None, True),
        )
        spans[report.span_id] = Span(report, cost=one_of(None, 0, 10**12))
    tree.resolve(spans)
    run = OddRun(Trace(project_id=1), in_start_order(spans))
    run.trace.head = Head("a")
    summary.describe(run.trace, run.spans)
    summary.total(run.trace, tally.count(run.spans))
    run.trace.status = one_of(run.trace.status, "incomplete")
    run.trace.heard_at = run.trace.started_at if rng.random() < 0.5 else moment(NOW_US)
    norm = Norm(one_of(0, 1, 10**6), one_of(0, 1))
    history = Norms(20, norm, norm, norm, norm, {"a": norm}, {"a": 1}, {"b": Sums()})
    return Case(run, one_of(Norms(), history), NOW_US)


@pytest.mark.parametrize("seed", range(3))
def test_rules_say_a_storable_sentence_about_one_of_the_runs_spans(seed):
    rng, kinds = random.Random(seed), set()
    for _ in range(150):
        case, other = odd_case(rng), odd_case(rng)
        for seen in [*observe(case), *lost_history(case, other), *thread_per_turn(case, [other.trace] * 5)]:
            assert seen.span in case.run.spans
            assert seen.message.encode().endswith(b".") and len(seen.message) < 1000
            kinds.add(seen.kind)
    assert len(kinds) >= len(Kind) - 3
