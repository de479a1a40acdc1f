from collections import defaultdict
from datetime import timedelta

from celery import shared_task
from django.utils import timezone

from insights.findings.examining import examine_runs
from insights.findings.rules.silence import MIN_STUCK_US
from tenants.db import maintenance, tenant
from traces import search
from traces.heads import fetch_traces
from traces.models import Trace
from traces.runs import load_runs

RUNS_AT_ONCE = 50


@shared_task(every_s=10)
def examine_silent_runs() -> None:
    """Heartbeats get a stuck run examined. This is for the clients that report a step's start, but send none."""
    quiet_since = timezone.now() - timedelta(microseconds=MIN_STUCK_US)
    silent = Trace.objects.filter(status="running", live_steps=True, stoppable=False, heard_at__lt=quiet_since)
    by_project = defaultdict(list)
    with maintenance():
        for project_id, number in silent.filter(hidden=False).values_list("project_id", "id"):
            by_project[project_id].append(number)
    for project_id, numbers in by_project.items():
        for start in range(0, len(numbers), RUNS_AT_ONCE):
            with tenant(project_id):
                if search.lock(project_id, wait=False):
                    traces = silent.filter(project_id=project_id, id__in=numbers[start : start + RUNS_AT_ONCE])
                    examine_runs(project_id, load_runs(project_id, fetch_traces(traces)))
