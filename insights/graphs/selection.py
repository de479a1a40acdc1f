from datetime import datetime
from typing import Any, NamedTuple

from traces import rollups
from traces.rollups import Dimension, Sums


class Selection(NamedTuple):
    """Which runs to sum."""

    project_id: int
    agent: str
    version: str | None = None
    start: datetime | None = None
    end: datetime | None = None

    def read(self, dimension: Dimension, *by: Any, histograms: bool = False) -> dict[tuple[Any, ...], Sums]:
        where = {"agent": self.agent, "version": self.version}
        return rollups.read(
            self.project_id, dimension, self.start, self.end, by=by, cuts=None, histograms=histograms, **where
        )
