"""The inverted index's tables. Each follow-up adds a segment, and segments of a size are merged, as in Lucene.

GIN needs a copy of every trace's words beside the index, which took four times the disk and most of Postgres's CPU.
Whoever writes here holds `traces.search.lock`.
"""

from bisect import bisect
from collections import defaultdict
from collections.abc import Collection, Sequence

import numpy as np

from traces import sql
from traces.models import Block, Segment
from traces.search import segments
from traces.search.segments import Numbers

# A segment's weight is its postings, or this for each trace if that is more, so that a full one has places to spare.
PLACE_WEIGHT = 100
# The weights that divide the tiers. Above the last a segment is full; merging that many postings takes half a second.
TIERS = (8_000, 64_000, 512_000, 2_000_000)
MERGED_SEGMENTS = 8
MERGED_WEIGHT = 2 * TIERS[-1]

DEAD = 0  # the trace number in a place whose postings no longer count


def add(project_id: int, entries: Sequence[tuple[int, int, bytes]]) -> None:
    """Each is a trace's number, its version and its words."""
    if entries:
        numbers, versions, texts = zip(*entries, strict=True)
        _save(project_id, np.array(numbers), np.array(versions), segments.invert(texts))
        _merge_a_tier(project_id)


def _save(project_id: int, numbers: Numbers, versions: Numbers, postings: Numbers) -> None:
    row = {
        "first_trace": int(numbers.min()),
        "last_trace": int(numbers.max()),
        "weight": max(len(postings), len(numbers) * PLACE_WEIGHT),
        "purge": False,
        "places": segments.pack_numbers(numbers, versions),
    }
    [(segment,)] = sql.insert(Segment, project_id, [row], "RETURNING id")
    sql.insert_packed(Block, project_id, [(segment, *block) for block in segments.blocks(postings)])


def _merge_a_tier(project_id: int) -> None:
    tiers: dict[int, dict[int, int]] = defaultdict(dict)
    for segment, weight in sql.run(
        "SELECT id, weight FROM traces_segment WHERE project_id = %s AND weight < %s ORDER BY id",
        [project_id, TIERS[-1]],
    ):
        group = tiers[bisect(TIERS, weight)]
        group[segment] = weight
        if len(group) == MERGED_SEGMENTS or sum(group.values()) >= MERGED_WEIGHT:
            return rewrite(project_id, group)


def rewrite(project_id: int, segment_ids: Collection[int]) -> None:
    """Replaces segments by one, without their dead places."""
    where = [project_id, sql.array(segment_ids)]
    bodies = defaultdict(list)
    deleting = "DELETE FROM traces_block WHERE project_id = %s AND segment = ANY(%s::bigint[]) RETURNING segment, body"
    for segment, body in sql.run(deleting, where):
        bodies[segment].append(body)
    parts, places = [], 0
    deleting = "DELETE FROM traces_segment WHERE project_id = %s AND id = ANY(%s::bigint[]) RETURNING id, places"
    for segment, packed in sorted(sql.run(deleting, where)):
        numbers, versions = segments.unpack_numbers(packed)
        alive = numbers != DEAD
        if alive.any():
            postings = np.concatenate([segments.postings_in(body) for body in bodies.pop(segment)])
            parts.append((numbers[alive], versions[alive], segments.renumber(postings, alive, places)))
            places += int(alive.sum())
    if parts:
        numbers, versions, postings = (np.concatenate(column) for column in zip(*parts, strict=True))
        postings.sort()
        _save(project_id, numbers, versions, postings)


def retire(
    project_id: int, ended: Sequence[int], running: Sequence[int] = (), *, purge: bool = False
) -> dict[int, int]:
    """Kills the places of the `ended` traces, and gives the version up to which each `running` one is indexed.

    With `purge`, their segments are marked to be rewritten, so that not even the hashes of their words remain.
    """
    indexed: dict[int, int] = {}
    for segment, packed in sql.run(
        "SELECT id, places FROM traces_segment WHERE project_id = %s AND EXISTS"
        " (SELECT FROM unnest(%s::bigint[]) AS number WHERE number BETWEEN first_trace AND last_trace)",
        [project_id, sql.array([*ended, *running])],
    ):
        numbers, versions = segments.unpack_numbers(packed)
        going_on, dying = np.isin(numbers, running), np.isin(numbers, ended)
        for number, version in zip(numbers[going_on].tolist(), versions[going_on].tolist(), strict=True):
            indexed[number] = max(indexed.get(number, 0), version)
        # A place that is dead already may have been one of these traces', while it ran.
        if dying.any() or (purge and (numbers == DEAD).any()):
            numbers[dying] = DEAD
            sql.run(
                "UPDATE traces_segment SET places = %s, purge = purge OR %s WHERE project_id = %s AND id = %s",
                [segments.pack_numbers(numbers, versions), purge, project_id, segment],
            )
    return indexed


def holding(project_id: int, words: bytes) -> Numbers:
    """The numbers of the traces that hold all of the words, in no order. A running one may stand there often."""
    return _search(project_id, words, every_place=False)[0]


def lacking(project_id: int, words: bytes, unindexed: Sequence[int]) -> Numbers:
    """Likewise of the traces, indexed or given, that don't hold all of the words."""
    held, places = _search(project_id, words, every_place=True)
    known = np.concatenate([np.array(unindexed, np.int64), *places])
    return known[np.isin(known, held, invert=True) & (known != DEAD)]


def _search(project_id: int, words: bytes, *, every_place: bool) -> tuple[Numbers, list[Numbers]]:
    """The hits, and the places of the segments that had any, or of all."""
    wanted = np.unique(segments.hashes(words)[0]).tolist()
    found: list[list[Numbers]] = [[np.empty(0, np.int64)] for _ in wanted]
    read = []
    # One statement, so that a merge can't move postings out of its sight.
    for packed, bodies in sql.run(
        "SELECT places, ARRAY(SELECT (SELECT body FROM traces_block WHERE project_id = %(project)s"
        " AND segment = held.id AND last_word >= word ORDER BY last_word LIMIT 1)"
        " FROM unnest(%(words)s::bigint[]) AS word)"
        " FROM traces_segment AS held WHERE project_id = %(project)s",
        {"project": project_id, "words": sql.array(wanted)},
    ):
        blocks = [(hits, word, body) for hits, word, body in zip(found, wanted, bodies, strict=True) if body]
        matches = [(hits, places) for hits, word, body in blocks if (places := segments.places_of(word, body)).size]
        if matches or every_place:
            read.append(next(segments.unpack_numbers(packed)))
            for hits, places in matches:
                hits.append(read[-1][places])
    # The words of a running trace lie in several segments, so they meet only here.
    held, *others = sorted(map(np.concatenate, found), key=len)
    for other in others:
        held = held[np.isin(held, other)]
    return held[held != DEAD], read
