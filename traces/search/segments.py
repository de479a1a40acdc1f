"""The inverted index's arithmetic.

A posting is one number: a word's 47-bit hash, then the 16-bit place of a trace in its segment. Sorting postings
therefore inverts the text, and sorting several segments' postings together merges them.
"""

from collections.abc import Iterator, Sequence
from itertools import pairwise

import msgspec
import numpy as np
from numpy.typing import NDArray

from traces.packing import pack, unpack

Numbers = NDArray[np.int64]

PLACE_BITS = 16
# A look-up reads one block of each segment. At this size most fit in their row.
BLOCK_POSTINGS = 3000
# Of a longer word, only its length and this many bytes count.
HASHED_BYTES = 128
# Hashed at once. The arrays for this much text stay in the processor's cache.
SLAB_BYTES = 100_000

_PLACE = (1 << PLACE_BITS) - 1
_MIX = np.uint64(0x9E3779B97F4A7C15)
_LOW_BYTES = np.array([(1 << 8 * count) - 1 for count in range(9)], np.uint64)
_columns = msgspec.msgpack.Decoder(list[bytes])


def hashes(text: bytes) -> tuple[Numbers, Numbers]:
    """The hash and the offset of each word in a text whose words stand between spaces."""
    padded = b" %b        " % text
    spaces = np.frombuffer(padded, np.uint8) == ord(" ")
    edges = np.flatnonzero(spaces[:-1] != spaces[1:]) + 1
    starts, lengths = edges[::2], edges[1::2] - edges[::2]
    eights: NDArray[np.uint64] = np.ndarray(len(padded) - 7, "<u8", padded, strides=(1,))  # from each offset
    mixed = _mix(lengths.view(np.uint64) * _MIX, eights[starts], lengths)
    longer = np.flatnonzero(lengths > 8)
    for done in range(8, HASHED_BYTES, 8):
        if not longer.size:
            break
        left = lengths[longer] - done
        mixed[longer] = _mix(mixed[longer], eights[starts[longer] + done], left)
        longer = longer[left > 8]
    return (mixed >> np.uint64(PLACE_BITS + 1)).view(np.int64), starts - 1


def _mix(state: NDArray[np.uint64], eights: NDArray[np.uint64], left: Numbers) -> NDArray[np.uint64]:
    state ^= eights & _LOW_BYTES.take(left, mode="clip")
    state *= _MIX
    state ^= state >> np.uint64(32)
    state *= _MIX
    return state


def invert(texts: Sequence[bytes]) -> Numbers:
    """The sorted, distinct postings of texts, each of which has its index as its place."""
    starts = np.cumsum([0, *(len(text) + 1 for text in texts)])
    slabs = []
    for low, high in _cuts(starts, SLAB_BYTES):
        words, offsets = hashes(b" ".join(texts[low:high]))
        counts = np.diff(offsets.searchsorted(starts[low : high + 1] - starts[low]))
        slabs.append(words << PLACE_BITS | np.repeat(np.arange(low, high), counts))
    return distinct(np.concatenate(slabs))


def _cuts(starts: Numbers, size: int) -> Iterator[tuple[int, int]]:
    """Groups items into ranges of about one size. `starts` has where each item begins, and then where the last ends."""
    return pairwise(np.unique(np.append(starts.searchsorted(np.arange(0, starts[-1], size)), len(starts) - 1)).tolist())


def distinct(numbers: Numbers) -> Numbers:
    """Sorts in place."""
    numbers.sort()
    return numbers[_changes(numbers)]


def _changes(numbers: Numbers) -> NDArray[np.bool_]:
    differs = np.ones(len(numbers), np.bool_)
    np.not_equal(numbers[1:], numbers[:-1], out=differs[1:])
    return differs


def renumber(postings: Numbers, alive: NDArray[np.bool_], first_place: int) -> Numbers:
    """Drops the postings of dead places, and numbers the others from `first_place`."""
    if alive.all():
        return postings + first_place
    kept = postings[alive[postings & _PLACE]]
    return kept & ~_PLACE | (np.cumsum(alive) - 1 + first_place)[kept & _PLACE]


def blocks(postings: Numbers) -> Iterator[tuple[int, bytes]]:
    """Each block's last word and its body. A word's postings stay in one block."""
    hashed = postings >> PLACE_BITS
    firsts = np.flatnonzero(_changes(hashed))
    words, bounds = hashed[firsts], np.append(firsts, len(postings))
    counts = np.diff(bounds).astype("<u2")
    gaps = np.diff(postings.astype("<u2"), prepend=np.uint16(0))
    gaps[firsts] = postings[firsts]
    steps = np.diff(words, prepend=0)
    for low, high in _cuts(bounds, BLOCK_POSTINGS):
        steps[low] = words[low]
        columns = (steps[low:high], counts[low:high], gaps[bounds[low] : bounds[high]])
        yield int(words[high - 1]), pack([_by_significance(column) for column in columns])


def postings_in(body: bytes) -> Numbers:
    packed_words, packed_counts, packed_gaps = unpack(body, _columns)
    counts, gaps = _from_significance(packed_counts, "<u2"), _from_significance(packed_gaps, "<u2")
    sums = np.cumsum(gaps, dtype=np.int64)
    firsts = np.cumsum(counts, dtype=np.int64) - counts
    bases = (np.cumsum(_from_significance(packed_words, "<i8")) << PLACE_BITS) - (sums[firsts] - gaps[firsts])
    return np.repeat(bases, counts) + sums


def places_of(word: int, body: bytes) -> Numbers:
    packed_words, packed_counts, packed_gaps = unpack(body, _columns)
    words = _from_significance(packed_words, "<i8").cumsum()
    index = int(words.searchsorted(word))
    if index == len(words) or words[index] != word:
        return np.empty(0, np.int64)
    counts = _from_significance(packed_counts, "<u2")
    start = int(counts[:index].sum())
    return _from_significance(packed_gaps, "<u2")[start : start + int(counts[index])].cumsum(dtype=np.int64)


def pack_numbers(*columns: Numbers) -> bytes:
    """For numbers that mostly rise in small steps."""
    return pack([_by_significance(np.diff(column, prepend=0)) for column in columns])


def unpack_numbers(body: bytes) -> Iterator[Numbers]:
    return (_from_significance(column, "<i8").cumsum() for column in unpack(body, _columns))


def _by_significance(column: NDArray[np.integer]) -> bytes:
    """All first bytes, then all second ones: the high bytes of small numbers then compress to nothing."""
    return column.view(np.uint8).reshape(-1, column.itemsize).T.tobytes()


def _from_significance(data: bytes, kind: str) -> Numbers:
    planes = np.frombuffer(data, np.uint8).reshape(np.dtype(kind).itemsize, -1)
    rows = np.empty(planes.shape[::-1], np.uint8)
    for index, plane in enumerate(planes):  # several times faster than copying the transpose
        rows[:, index] = plane
    return rows.view(kind).ravel()
