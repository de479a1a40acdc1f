"""What follows the digest and may take longer: settling long traces, search, repacking and findings."""

import logging
from datetime import timedelta

from django.db import InterfaceError, OperationalError
from django.db.models.expressions import RawSQL

from ingest.writing import writing
from insights.findings.examining import examine_runs
from tenants.db import tenant
from traces import content, search, sql
from traces.heads import fetch_traces
from traces.models import FollowUp, Trace
from traces.runs import load_runs
from traces.store import follow_up_delay

logger = logging.getLogger(__name__)

# Enough words that a backlog's search segments are full after one merge.
ROUND_SPANS = 12_000
LEAST_SPANS = 10  # what a trace counts as, however small it is
ROUND_TRACES = ROUND_SPANS // LEAST_SPANS
RETRY_DELAY = timedelta(minutes=1)

_DUE = """
    SELECT id, trace_id, span_count, settled FROM traces_trace WHERE project_id = %(project)s AND id = ANY(ARRAY(
        SELECT trace_number FROM traces_followup WHERE project_id = %(project)s AND due_at <= now()
        ORDER BY due_at, trace_number LIMIT %(most)s
    ))
"""


def follow_up(project_id: int) -> int:
    """One round. Returns how many spans' worth it did."""
    with tenant(project_id):
        due = sql.run(_DUE, {"project": project_id, "most": ROUND_TRACES})
    taken, unsettled, spans = [], [], 0
    for number, trace_id, span_count, settled in due:
        if spans < ROUND_SPANS:
            taken.append(number)
            unsettled += [] if settled else [trace_id]
            spans += max(span_count, LEAST_SPANS)
    if unsettled:
        with writing(project_id) as writer:
            writer.reopen(unsettled)
    if taken and not _try(project_id, taken):
        # One trace must not hold up the others. All are put off first, each to its own time, in case it hangs again.
        with tenant(project_id):
            later = RawSQL("now() + %s * (1 + random())", [RETRY_DELAY])
            FollowUp.objects.filter(project_id=project_id, pk__in=taken).update(due_at=later)
        for number in taken if len(taken) > 1 else ():
            _try(project_id, [number])
    return spans


def _try(project_id: int, numbers: list[int]) -> bool:
    try:
        with tenant(project_id):
            if search.lock(project_id, wait=False):
                traces = Trace.objects.filter(project_id=project_id, id__any=sql.array(numbers))
                _follow(project_id, fetch_traces(traces))
    except OperationalError, InterfaceError:
        raise
    except Exception:
        logger.exception("Can't follow up %s traces of project %s", len(numbers), project_id)
        return False
    return True


def _follow(project_id: int, traces: list[Trace]) -> None:
    runs = load_runs(project_id, traces)
    search.add(project_id, runs)
    ended = {trace.id for trace in traces if trace.status != "running"}
    content.repack(project_id, {trace.id: trace.version for trace in traces}, ended)
    examine_runs(project_id, [run for run in runs if not run.trace.hidden])
    # A trace that changed meanwhile keeps its row. Rows that a digest holds are skipped: neither may wait.
    seen = [
        {"number": t.id, "version": t.version * t.settled, "delay": follow_up_delay(t).total_seconds()} for t in traces
    ]
    sql.run(
        """
        WITH mine AS (
            SELECT trace_number, due.version = seen.version AS done, delay
            FROM traces_followup AS due,
                json_to_recordset(%s::json) AS seen(number bigint, version bigint, delay float8)
            WHERE project_id = %s AND trace_number = number FOR UPDATE OF due SKIP LOCKED
        ), finished AS (
            DELETE FROM traces_followup WHERE trace_number = ANY(ARRAY(SELECT trace_number FROM mine WHERE done))
        )
        UPDATE traces_followup AS due SET due_at = clock_timestamp() + delay * interval '1 second'
        FROM mine WHERE due.trace_number = mine.trace_number AND NOT done
        """,
        [sql.rows(seen), project_id],
    )
