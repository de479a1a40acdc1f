"""What is going wrong in an agent's runs, found by rule."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from traces.runs import Run


def examine(project_id: int, runs: Sequence[Run]) -> None:
    """Applies every rule to these runs and keeps what they find. Examining a run again updates its findings."""
    # Django imports an app's package before any model may be imported.
    from insights.findings.examining import examine_runs

    examine_runs(project_id, runs)
