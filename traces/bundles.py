"""Keeps short runs together, because they repeat each other: prompts, tool schemas and the framework's own JSON.

A run joins a bundle when it ends, and its head and first page stay there for good. So a reader that looks for loose
rows first, and in the bundles second, misses nothing. Whoever writes here holds the project's lock.
"""

from collections.abc import Callable, Collection, Iterable, Iterator

import msgspec

from traces import sql
from traces.models import Bundle, Trace
from traces.packing import compress_in_pieces, decompress_pieces

# Opening one run unpacks its bundle, and adding one packs it again. At these sizes either takes about a millisecond.
MAX_RUNS = 64
MAX_BYTES = 1_000_000  # unpacked
HELD_AT_ONCE = 64  # bundles, which bounds memory however scattered the runs are

# The sections, in the order of how often they are read.
HEADS, PAGES, CONTENTS = range(3)
_COLUMNS = ("heads", "pages", "contents")

Section = dict[int, bytes]  # MessagePack, by trace number

_sections = msgspec.msgpack.Decoder(Section)


def read(project_id: int, trace_numbers: Collection[int], section: int) -> Iterator[tuple[int, bytes]]:
    """What the bundles hold of these traces."""
    statement = f"""
        SELECT bundle, wanted, {", ".join(_COLUMNS[: section + 1])} FROM (
            SELECT bundle, array_agg(id) AS wanted FROM traces_trace
            WHERE project_id = %(project)s AND id = ANY(%(numbers)s::bigint[]) AND bundle > %(after)s
            GROUP BY bundle ORDER BY bundle LIMIT {HELD_AT_ONCE}
        ) AS runs, LATERAL (
            SELECT * FROM traces_bundle WHERE project_id = %(project)s AND number = bundle OFFSET 0
        ) AS held
    """
    numbers, after = sql.array(trace_numbers), -1
    while trace_numbers:
        found = sql.run(statement, {"project": project_id, "numbers": numbers, "after": after})
        for bundle, wanted, *pieces in found:
            held = _sections.decode(decompress_pieces(pieces)[section])
            yield from ((number, held[number]) for number in wanted if number in held)
            after = max(after, bundle)
        if len(found) < HELD_AT_ONCE:
            return


def choose(project_id: int, sizes: Iterable[int]) -> Iterator[int]:
    """The bundle for each of some new runs: the project's newest, until that is full."""
    newest = "SELECT number, runs, size FROM traces_bundle WHERE project_id = %s ORDER BY number DESC LIMIT 1"
    [(number, runs, filled)] = sql.run(newest, [project_id]) or [(0, 0, 0)]
    for size in sizes:
        if runs >= MAX_RUNS or filled >= MAX_BYTES:
            number, runs, filled = number + 1, 0, 0
        runs, filled = runs + 1, filled + size
        yield number


def rewrite(project_id: int, numbers: Iterable[int], change: Callable[[int, list[Section]], None]) -> None:
    """Lets `change` edit the sections of each bundle, which need not exist yet. One that it empties is deleted."""
    ordered = sorted(numbers)
    for start in range(0, len(ordered), HELD_AT_ONCE):
        group = ordered[start : start + HELD_AT_ONCE]
        held = {
            number: pieces
            for number, *pieces in sql.run(
                "SELECT number, heads, pages, contents FROM traces_bundle "
                "WHERE project_id = %s AND number = ANY(%s::int[])",
                [project_id, sql.array(group)],
            )
        }
        rows, emptied = [], []
        for number in group:
            before = decompress_pieces(held.get(number, ()))
            sections = [_sections.decode(each) for each in before] or [{} for _ in _COLUMNS]
            change(number, sections)
            after = [msgspec.msgpack.encode(section) for section in sections]
            if not sections[HEADS]:
                emptied.append(number)
            elif after != before:
                rows.append((number, len(sections[HEADS]), sum(map(len, after)), *compress_in_pieces(after)))
        sql.insert_packed(Bundle, project_id, rows, sql.replacing(Bundle, "project_id", "number"))
        if emptied:
            Bundle.objects.filter(project_id=project_id, number__in=emptied).delete()


def forget(project_id: int, traces: list[Trace]) -> None:
    def remove(_: int, sections: list[Section]) -> None:
        for section in sections:
            for number in gone.intersection(section):
                del section[number]

    gone = {trace.id for trace in traces}
    rewrite(project_id, {trace.bundle for trace in traces if trace.bundle is not None}, remove)
