"""Fetches the earlier runs that the rules about a conversation compare a run with."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import timedelta

from insights.findings.case import Case, Observation
from insights.findings.kinds import Kind
from insights.findings.models import Finding
from insights.findings.norms import Norms
from insights.findings.rules.history import lost_history, thread_per_turn
from traces import sql
from traces.heads import fetch_traces
from traces.models import Trace
from traces.runs import load_runs

RECENT_RUNS = 40
# A new thread id for each turn is a habit of the app, so a few of its runs show it, and a finding an hour says it.
USERS_SAMPLED = 2
HABIT_PAUSE = timedelta(hours=1)

_PREVIOUS_TURNS = """
    SELECT run.id, previous.id FROM traces_trace AS run, LATERAL (
        SELECT id FROM traces_trace WHERE project_id = run.project_id AND thread_id = run.thread_id
            AND (started_at, id) < (run.started_at, run.id) AND NOT hidden
        ORDER BY started_at DESC, id DESC LIMIT 1
    ) AS previous WHERE run.project_id = %s AND run.id = ANY(%s::bigint[])
"""


def observe_turns(project_id: int, cases: Sequence[Case]) -> Iterator[tuple[Case, Observation]]:
    turns = {c.trace.id: c for c in cases if c.trace.thread_id and c.trace.head.question and not c.trace.resumed}
    if not turns:
        return
    previous_ids = dict(sql.run(_PREVIOUS_TURNS, [project_id, sql.array(turns)]))
    known = {case.trace.id: case for case in cases}
    if missing := set(previous_ids.values()) - known.keys():
        traces = fetch_traces(Trace.objects.filter(project_id=project_id, id__any=sql.array(missing), status="ok"))
        known |= {run.trace.id: Case(run, Norms(), 0) for run in load_runs(project_id, traces)}
    firsts: dict[str, dict[str | None, Case]] = defaultdict(dict)
    for case in sorted(turns.values(), key=lambda case: case.trace.started_at, reverse=True):
        trace = case.trace
        if trace.id not in previous_ids:
            if trace.status == "ok" and len(firsts[trace.agent]) < USERS_SAMPLED:
                firsts[trace.agent].setdefault(trace.user_id, case)
        elif (previous := known.get(previous_ids[trace.id])) and _continues(trace, previous.trace):
            yield from ((case, seen) for seen in lost_history(case, previous))
    for agent, sampled in firsts.items():
        yield from _habit(project_id, agent, list(sampled.values()))


def _continues(trace: Trace, previous: Trace) -> bool:
    """The same question again is a retry, which rightly starts from where the last turn did."""
    return previous.status == "ok" and previous.agent == trace.agent and previous.head.question != trace.head.question


def _habit(project_id: int, agent: str, cases: list[Case]) -> Iterator[tuple[Case, Observation]]:
    latest = cases[0].trace.started_at
    runs = Trace.objects.filter(project_id=project_id, agent=agent, hidden=False, started_at__lte=latest)
    recent = fetch_traces(runs.order_by("-started_at")[:RECENT_RUNS])
    found = next(((case, seen) for case in cases for seen in thread_per_turn(case, recent)), None)
    said = Finding.objects.filter(project_id=project_id, kind=Kind.THREAD_PER_TURN, group__agent=agent)
    if found and not said.filter(began_at__range=(latest - HABIT_PAUSE, latest + HABIT_PAUSE)).exists():
        yield found
