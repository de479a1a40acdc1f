from msgspec import Struct


class Bars(Struct):
    """A histogram: `counts[i]` runs lie from `edges[i]` up to `edges[i + 1]`."""

    edges: list[float]
    counts: list[int]
