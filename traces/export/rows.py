"""The rows of an export, a batch at a time, each batch in a transaction of its own."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Literal, get_type_hints

import msgspec
from django.db import connection
from django.db.models import QuerySet
from msgspec import Struct
from msgspec.structs import astuple

from tenants.db import tenant
from traces import content, sql
from traces.api.shapes import ScoreOut, SpanOut, TraceOut, content_values, score_out, span_values, trace_out
from traces.content import Contents
from traces.export.grouping import groups
from traces.heads import fetch_traces
from traces.models import Score, Tombstone, Trace
from traces.records import Report
from traces.runs import Run, load_runs

Kind = Literal["traces", "spans"]

BATCH_TRACES = 500
BATCH_SPANS = 2000

JSON = msgspec.Raw  # the type of a column that holds any value

# A span's report with named fields: all that importing it needs beside its content.
NamedReport = msgspec.defstruct(
    "NamedReport",
    [(field.name, field.type, field.default) for field in msgspec.structs.fields(Report)],
    omit_defaults=True,
)


class SpanRow(SpanOut, omit_defaults=True):
    trace_id: str
    agent: str
    thread_id: str | None
    user_id: str | None
    input: JSON
    output: JSON
    attributes: JSON
    error: JSON
    # For importing, so not columns.
    report: Any = None
    scores: list[ScoreOut] | None = None


class Deletion(Struct, omit_defaults=True):
    """Names its trace as the export's other rows do."""

    deleted: bool
    id: str | None = None
    trace_id: str | None = None


Row = TraceOut | SpanRow | Deletion


@dataclass
class Selection:
    """The traces as they stood at one moment, so that none is exported twice or skipped while others arrive."""

    project_id: int
    version: int
    numbers: bytes  # eight bytes a trace: all that grows with the size of an export
    since: int | None

    def __len__(self) -> int:
        return len(self.numbers) // 8


def select(project_id: int, version: int, traces: QuerySet[Trace], since: int | None) -> Selection:
    """With `since`, only the traces that changed after that version."""
    if since is not None:
        traces = traces.filter(version__gt=since)
    chosen, parameters = traces.values("id").query.sql_with_params()
    with connection.cursor() as cursor:
        cursor.execute(f"SELECT string_agg(int8send(id), '') FROM ({chosen}) AS chosen", parameters)
        return Selection(project_id, version, bytes(cursor.fetchone()[0] or b""), since)


def columns(kind: Kind, selection: Selection) -> dict[str, Any]:
    """Names and types, the identifying ones first."""
    if kind == "traces":
        own = _identity_first(get_type_hints(TraceOut))
    else:
        own = {"trace_id": str} | _identity_first(get_type_hints(SpanOut)) | get_type_hints(SpanRow)
        del own["report"], own["scores"]
    return own if selection.since is None else own | {"deleted": bool}


def _identity_first(types: dict[str, Any]) -> dict[str, Any]:
    names = list(types)
    return {name: types[name] for name in names[names.index("id") :] + names[: names.index("id")]}


def rows(kind: Kind, selection: Selection, *, importable: bool) -> Iterator[tuple[int, Iterator[Row]]]:
    """For each batch, its count of traces and its rows."""
    project_id = selection.project_id
    for start in range(0, len(selection.numbers), 8 * BATCH_TRACES):
        packed = selection.numbers[start : start + 8 * BATCH_TRACES]
        numbers = [int.from_bytes(packed[index : index + 8]) for index in range(0, len(packed), 8)]
        with tenant(project_id):
            chosen = Trace.objects.filter(project_id=project_id, id__any=sql.array(numbers))
            found = {trace.id: trace for trace in fetch_traces(chosen)}
        traces = [found[number] for number in numbers if number in found]
        if kind == "traces":
            yield len(traces), map(trace_out, traces)
        else:
            for batch in groups(traces, lambda trace: trace.span_count, BATCH_SPANS):
                yield len(batch), span_rows(project_id, batch, importable=importable)
    if selection.since is not None:
        yield from _deletions(selection, "id" if kind == "traces" else "trace_id")


def span_rows(project_id: int, traces: list[Trace], *, importable: bool) -> Iterator[SpanRow]:
    scores: dict[object, list[ScoreOut]] = defaultdict(list)
    with tenant(project_id):
        runs = load_runs(project_id, traces)
        contents = content.read_traces(project_id, [trace.id for trace in traces])
        for score in Score.objects.filter(project_id=project_id, trace_id__any=sql.array(t.trace_id for t in traces)):
            scores[score.trace_id].append(score_out(score))
    for run, held in zip(runs, contents, strict=True):
        yield from _run_rows(run, held, scores[run.trace.trace_id], importable)


def _run_rows(run: Run, contents: Contents, scores: list[ScoreOut], importable: bool) -> Iterator[SpanRow]:
    trace = run.trace
    shared = trace.trace_id.hex, trace.agent, trace.thread_id, trace.user_id
    for span in run.spans:
        row = SpanRow(*span_values(span, trace) + shared + content_values(contents.of(span.report.span_id)))
        if importable:
            report: Any = NamedReport(*astuple(span.report))
            if span.counted:  # part of its bill may come from a report, or a price, that isn't exported
                report.usage, report.model, report.reported_cost = span.billed, span.model, span.cost
            row.report = report
            if scores and span is run.spans[0]:
                row.scores = scores
        yield row


def _deletions(selection: Selection, id_column: str) -> Iterator[tuple[int, Iterator[Row]]]:
    """Traces that were deleted, or turned out to be no run."""
    changed = {"project_id": selection.project_id, "version__gt": selection.since}
    for gone in (Tombstone.objects.filter(**changed), Trace.objects.filter(**changed, hidden=True)):
        remaining = ordered = gone.order_by("trace_id").values_list("trace_id", flat=True)
        while True:
            with tenant(selection.project_id):
                ids = list(remaining[: 20 * BATCH_TRACES])
            if not ids:
                break
            yield 0, (Deletion(True, **{id_column: trace_id.hex}) for trace_id in ids)
            remaining = ordered.filter(trace_id__gt=ids[-1])
