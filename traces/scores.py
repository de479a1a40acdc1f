"""Stores feedback, which may come before its run and may name a LangSmith run without its trace."""

from collections.abc import Iterable
from typing import Any
from uuid import UUID

from traces import sql
from traces.clock import moment
from traces.models import RunAddress, Score, Tombstone
from traces.records import ScoreReport
from traces.store import Writer


def traces_of(project_id: int, run_ids: Iterable[str]) -> dict[str, str]:
    known = RunAddress.objects.filter(project_id=project_id, run_id__any=sql.array(run_ids))
    return {run.hex: trace.hex for run, trace in known.values_list("run_id", "trace_id")}


def note_runs(project_id: int, traces_by_run: dict[str, str]) -> None:
    """Remembers where runs belong, and moves the scores that were waiting under a run's own id."""
    rows = [{"run_id": run, "trace_id": trace} for run, trace in sorted(traces_by_run.items()) if run != trace]
    if rows:
        sql.insert(RunAddress, project_id, rows, "ON CONFLICT DO NOTHING")
        waiting = Score.objects.filter(project_id=project_id, trace_id__any=sql.array(traces_by_run))
        for score in waiting.exclude(trace_id__any=sql.array(set(traces_by_run.values()))):
            Score.objects.filter(pk=score.pk).update(trace_id=UUID(traces_by_run[score.trace_id.hex]))


def save(writer: Writer, reports: list[ScoreReport], author: str | None = None) -> None:
    """Of two copies the later stands. A run that isn't known is taken for a root, whose id is its trace's."""
    project_id = writer.project_id
    found = traces_of(project_id, (r.span_id for r in reports if not r.trace_id and r.span_id and len(r.span_id) == 32))
    rows: dict[str, dict[str, Any]] = {}
    for report in sorted(reports, key=lambda report: report.created_us):
        trace_id = report.trace_id or found.get(report.span_id or "") or (report.span_id or "").zfill(32)
        rows[report.id] = {
            "score_id": report.id,
            "trace_id": trace_id,
            "span_id": report.span_id,
            "name": report.name,
            "number": None if report.value is None else float(report.value),
            "is_boolean": isinstance(report.value, bool),
            "text": report.text,
            "comment": report.comment,
            "author": author,
            "created_at": moment(report.created_us),
        }
    stones = Tombstone.objects.filter(
        project_id=project_id, trace_id__any=sql.array(r["trace_id"] for r in rows.values())
    )
    deleted = {trace_id.hex for trace_id in stones.values_list("trace_id", flat=True)}
    tail = f"{sql.replacing(Score, 'project_id', 'score_id')} WHERE excluded.created_at >= held.created_at"
    sql.insert(Score, project_id, [row for row in rows.values() if row["trace_id"] not in deleted], tail)
    writer.touch({row["trace_id"] for row in rows.values()})
