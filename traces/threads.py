"""Keeps each thread's row in step with its runs."""

from traces import sql
from traces.models import Trace
from traces.summary import MAX_BIGINT

_SUMS = ("runs", "tokens", "cost", "model_calls", "unpriced_calls")

Differences = dict[str, list[int]]


def note(differences: Differences, trace: Trace, sign: int) -> None:
    if trace.thread_id and not trace.hidden:
        sums = differences.setdefault(trace.thread_id, [0] * len(_SUMS))
        for index, value in enumerate((1, trace.tokens, trace.cost, trace.model_calls, trace.unpriced_calls)):
            sums[index] += sign * (value or 0)


def move(project_id: int, differences: Differences) -> None:
    """After the traces' own rows are written, since each thread's newest run is looked up."""
    if not differences:
        return
    rows = [{"thread_id": thread, **dict(zip(_SUMS, sums, strict=True))} for thread, sums in differences.items()]
    added = ", ".join(f"{name} = least(held.{name}::numeric + excluded.{name}, {MAX_BIGINT})" for name in _SUMS)
    emptied = sql.run(
        f"""
        WITH moved AS (
            INSERT INTO traces_thread AS held
                (project_id, thread_id, {", ".join(_SUMS)}, last_at, last_trace_number, status)
            SELECT %(project)s, thread_id, runs, tokens, greatest(least(cost, {MAX_BIGINT}), -{MAX_BIGINT}),
                model_calls, unpriced_calls, coalesce(started_at, now()), coalesce(id, 0), coalesce(status, '')
            FROM json_to_recordset(%(rows)s::json)
                AS given(thread_id text, runs int, tokens bigint, cost numeric, model_calls int, unpriced_calls int)
            LEFT JOIN LATERAL (
                SELECT id, started_at, status FROM traces_trace
                WHERE project_id = %(project)s AND thread_id = given.thread_id AND NOT hidden
                ORDER BY started_at DESC, id DESC LIMIT 1
            ) AS newest ON true
            ON CONFLICT (project_id, thread_id) DO UPDATE SET {added}, last_at = excluded.last_at,
                last_trace_number = excluded.last_trace_number, status = excluded.status
            RETURNING thread_id, last_trace_number
        )
        SELECT thread_id FROM moved WHERE last_trace_number = 0
        """,
        {"project": project_id, "rows": sql.rows(rows)},
    )
    if emptied:
        sql.run(
            "DELETE FROM traces_thread WHERE project_id = %s AND thread_id = ANY(%s)",
            [project_id, [row[0] for row in emptied]],
        )
