"""The rules that need only one run and its agent's norms. docs/findings.md gives their thresholds."""

from insights.findings.case import Case, Observation
from insights.findings.kinds import Kind
from insights.findings.rules.errors import retry_storm, tool_errors
from insights.findings.rules.growth import state_growth, token_growth
from insights.findings.rules.loops import loop
from insights.findings.rules.outliers import cost_outlier, latency_outlier
from insights.findings.rules.silence import dead_process, stuck

# Those that can find many things in one run come last, since a run keeps only so many findings.
RULES = (loop, dead_process, token_growth, state_growth, cost_outlier, retry_storm, stuck, latency_outlier, tool_errors)


def observe(case: Case) -> list[Observation]:
    found = [observation for rule in RULES for observation in rule(case)]
    if any(seen.kind in (Kind.LOOP, Kind.RETRY_STORM) for seen in found):
        # That the run as a whole was slow is then no news.
        return [seen for seen in found if seen.kind != Kind.LATENCY_OUTLIER or seen.subject]
    return found
