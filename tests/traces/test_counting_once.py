"""A model call counts once, however many spans report it, and calls that only look alike count twice."""

from itertools import permutations

import pytest

from ingest.writing import writing
from tests.support.spans import T0, get
from traces.clock import SECOND, microseconds
from traces.records import Report, Usage
from traces.spans import first_seen
from traces.store import Arrival
from traces.tree import resolve

USAGE = Usage(1000, 100)


def span(span_id, parent=None, kind="model", begin=0, end=5, **fields):
    fields = {"source": "framework", "model": "gpt-4.1", "usage": USAGE} | fields if kind == "model" else fields
    begin, end = (microseconds(T0) + round(seconds * SECOND) for seconds in (begin, end))
    return Report(span_id, parent, span_id, kind, begin, end, "ok", **fields)


@pytest.mark.parametrize(
    ("reports", "counted"),
    [
        ([span("a", kind="agent", usage=Usage(2000, 200)), span("b", "a"), span("c", "a")], "bc"),
        ([span("a", kind="agent", usage=USAGE)], "a"),
        ([span("a", kind="agent", usage=USAGE), span("b", "a", "agent", usage=USAGE)], "b"),
        ([span("a"), span("b", "a")], "b"),
        ([span("a", usage=None), span("b", "a")], "b"),
        ([span("a"), span("b", "a", usage=None)], "a"),
        ([span("a"), span("t", "a", "tool"), span("b", "t")], "ab"),
        ([span("a", response_id="1"), span("b", "a", usage=Usage(5, 5), response_id="2")], "ab"),
        ([span("a", "b"), span("b", "a", "other")], "a"),
    ],
)
def test_nested_usage(reports, counted):
    for order in permutations(reports):
        spans = {report.span_id: first_seen(report) for report in order}
        resolve(spans)
        assert "".join(sorted(span_id for span_id, each in spans.items() if each.counted)) == counted


def inner(begin=1, end=4, **fields):
    return span("i", begin=begin, end=end, **{"source": "provider"} | fields)


ROOT = ("1", span("r", kind="agent", end=9))
OUTER = ("1", span("o", "r", response_id="x"))


@pytest.mark.parametrize(
    ("reports", "calls", "runs"),
    [
        ([OUTER, ("2", inner(response_id="x"))], 1, 1),
        ([OUTER, ("2", inner(model="gpt-4.1-2025-04-14"))], 1, 1),
        ([OUTER, ("2", inner(response_id="y"))], 2, 2),
        ([OUTER, ("2", inner(6, 8, response_id="x"))], 2, 2),
        ([OUTER, ("2", inner(response_id="x", source="framework"))], 2, 2),
        ([OUTER, ("2", inner()), ("3", inner(2, 3))], 2, 2),
        ([OUTER, ("2", inner(response_id="x")), ("3", inner(2, 3, response_id="x", source="third"))], 1, 1),
    ],
)
def test_reports_in_other_traces(make_project, reports, calls, runs):
    for order in (reports, reports[::-1]):
        project = make_project()
        for trace, report in [ROOT, *order]:
            with writing(project.id) as writer:
                writer.add([Arrival(trace * 32, [report], [])])
        totals = get(project, "stats")["totals"]
        assert (totals["model_calls"], totals["input_tokens"], totals["traces"]) == (calls, 1000 * calls, runs)
        assert len(get(project, "traces")["results"]) == runs
        assert get(project, f"traces/{'1' * 32}")["model_calls"] == 1
