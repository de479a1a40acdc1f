"""Spares a search of content from reading the history that each span repeats."""

from collections.abc import Iterable
from itertools import pairwise

_CLOSERS = (b"}", b"]", b'"')


def without_repeats(values: Iterable[bytes]) -> list[bytes]:
    """Leaves out each JSON text that, but for its last brackets, is the start of another.

    Sorted, such a text stands right after the one that carries on from it, since a comma sorts before a bracket.
    """
    ordered = sorted(values)
    kept = ordered[:1]
    for before, value in pairwise(ordered):
        # With its first closing bracket, so that its last word can't be just the start of a longer one.
        start = value[: len(value.rstrip(b"]}")) + 1]
        if not (before.startswith(start) and start.endswith(_CLOSERS)):
            kept.append(value)
    return kept
