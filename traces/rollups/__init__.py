"""Sums and histograms by time, which every chart and total reads."""

from traces.measures import Histogram, Sums
from traces.rollups.reading import Range
from traces.tally import Dimension

__all__ = ["Dimension", "Histogram", "Range", "Sums"]
