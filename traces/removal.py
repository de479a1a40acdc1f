"""Deletes the rows of traces. Called through `Writer.remove`, which also moves the totals."""

from datetime import datetime

from traces import bundles, search, sql
from traces.models import Call, Chunk, FollowUp, Page, RunAddress, Score, Tombstone, Trace
from traces.runs import load_runs


def delete(project_id: int, traces: list[Trace], version: int, now: datetime) -> None:
    search.lock(project_id, wait=True)  # else a follow-up under way would index them again
    numbers = sql.array(trace.id for trace in traces)
    trace_ids = sql.array(trace.trace_id for trace in traces)
    reports = [span.report for run in load_runs(project_id, traces) for span in run.spans]
    ends = sql.array({report.ended_us for report in reports if report.ended_us})
    run_ids = sql.array(report.span_id for report in reports if len(report.span_id) == 32)
    Call.objects.filter(project_id=project_id, ended_us__any=ends, trace_id__any=trace_ids).delete()
    RunAddress.objects.filter(project_id=project_id, run_id__any=run_ids, trace_id__any=trace_ids).delete()
    Score.objects.filter(project_id=project_id, trace_id__any=trace_ids).delete()
    for model in (Page, Chunk, FollowUp):
        model.objects.filter(project_id=project_id, trace_number__any=numbers).delete()
    bundles.forget(project_id, traces)
    search.forget(project_id, [trace.id for trace in traces])
    Trace.objects.filter(project_id=project_id, id__any=numbers).delete()
    stones = [{"trace_id": trace.trace_id, "version": version, "deleted_at": now} for trace in traces]
    sql.insert(Tombstone, project_id, stones, "ON CONFLICT DO NOTHING")
