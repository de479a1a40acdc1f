from typing import Any, NamedTuple

from traces.rollups import Dimension, Range, Sums


class Selection(NamedTuple):
    """Which runs to sum."""

    during: Range
    agent: str
    version: str | None

    def read(self, dimension: Dimension, *by: Any, histograms: bool = False) -> dict[tuple[Any, ...], Sums]:
        return self.during.read(dimension, by=by, histograms=histograms, agent=self.agent, version=self.version)
