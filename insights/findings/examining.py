"""Gives the rules their runs and norms, and keeps what they observe."""

import time
from collections.abc import Sequence

from django.utils import timezone

from insights.findings.case import Case
from insights.findings.norms import norms_of
from insights.findings.outages import observe_outages
from insights.findings.rules import observe
from insights.findings.store import keep
from insights.findings.turns import observe_turns
from traces.clock import microseconds
from traces.runs import Run


def examine_runs(project_id: int, runs: Sequence[Run]) -> None:
    """Applies every rule to these runs and keeps what they find. Examining a run again updates its findings."""
    began, now_us = time.monotonic(), microseconds(timezone.now())
    runs = [run for run in runs if run.spans]
    if not runs:
        return
    cases = [Case(run, norms, now_us) for run, norms in zip(runs, norms_of(run.trace for run in runs), strict=True)]
    found = {case: observe(case) for case in cases}
    # Cached norms may clear a run, but only fresh ones accuse it: an agent's work can change within a minute.
    accused = [case for case in cases if case.norms.read_at < began and any(seen.by_norms for seen in found[case])]
    for case, norms in zip(accused, norms_of((case.trace for case in accused), fresh=True), strict=True):
        case.norms = norms
        found[case] = observe(case)
    for case, seen in [*observe_turns(project_id, cases), *observe_outages(project_id, cases)]:
        found[case].insert(0, seen)
    keep(project_id, [(case.run, observations) for case, observations in found.items()])
