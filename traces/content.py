"""Packs and reads the inputs, outputs and attributes of spans."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import lru_cache

import msgspec
from msgspec import Struct
from msgspec.structs import astuple

from traces import bundles, sql
from traces.models import Chunk
from traces.packing import KEY_BYTES, decompress, pack, span_key, span_keys, unpack
from traces.records import Content
from traces.text import checksum

# Unpacked. A larger chunk shares more history between spans, but opening one span unpacks all of it: 4 MB takes 3 ms.
CHUNK_BYTES = 4_000_000
# A running trace's small chunks are joined once there are this many, and an ended one's always.
MAX_LOOSE_CHUNKS = 64

_OF_TRACES = "trace_number = ANY(%s::bigint[])"


class Entry(Struct, array_like=True, gc=False):
    span_id: str
    final: bool  # from the span's end
    content: Content


class Packed(Struct, array_like=True, gc=False):
    checksum: int
    size: int
    keys: bytes
    body: bytes


_entries = msgspec.msgpack.Decoder(list[Entry])


def pack_chunks(entries: Iterable[Entry]) -> Iterator[Packed]:
    group: list[Entry] = []
    size = 0
    for entry in entries:
        if weight := entry.content.size:
            if group and size + weight > CHUNK_BYTES:
                yield _packed(group, size)
                group, size = [], 0
            group.append(entry)
            size += weight
    if group:
        yield _packed(group, size)


def _packed(entries: list[Entry], size: int) -> Packed:
    body = pack(entries)
    return Packed(checksum(body), size, span_keys({entry.span_id: None for entry in entries}), body)


def save(project_id: int, chunks: Iterable[tuple[int, int, Packed]]) -> None:
    """Stores chunks, each given with its trace's number and version. A batch sent again adds nothing."""
    rows = [(number, c.checksum, version, c.size, c.keys, c.body) for number, version, c in chunks]
    sql.insert_packed(Chunk, project_id, rows, "ON CONFLICT DO NOTHING")


def _grouped(entries: Iterable[Entry]) -> dict[str, list[Entry]]:
    by_span: dict[str, list[Entry]] = defaultdict(list)
    for entry in entries:
        by_span[entry.span_id].append(entry)
    return by_span


def _best(copies: list[Entry]) -> Content:
    """One span's content. An end's value wins over a start's, then the longer, then the greater."""
    if len(copies) == 1:
        return copies[0].content
    offers = zip(*([(copy.final, value) for value in astuple(copy.content)] for copy in copies), strict=True)
    ranked = ([(final, len(value), value) for final, value in field if value] for field in offers)
    return Content(*(max(field)[2] if field else None for field in ranked))


def _condense(entries: Iterable[Entry]) -> Iterator[Entry]:
    """At most one start and one end for each span, side by side, without the values that an end has replaced."""
    for span_id, copies in _grouped(entries).items():
        if len(copies) == 1:
            yield copies[0]
            continue
        start, end = (_best([copy for copy in copies if copy.final == final]) for final in (False, True))
        kept = (None if new else old for old, new in zip(astuple(start), astuple(end), strict=True))
        yield from (Entry(span_id, False, Content(*kept)), Entry(span_id, True, end))


def joined(encoded: bytes, chunks: list[Packed]) -> bytes:
    """A bundled run's content, which may be none yet, with these chunks added."""
    parts = [encoded] if encoded else []
    parts += [decompress(chunk.body) for chunk in chunks]
    if parts.count(parts[0]) == len(parts):
        return parts[0]
    return msgspec.msgpack.encode(list(_condense(entry for part in parts for entry in _entries.decode(part))))


def read_span(project_id: int, trace_number: int, span_id: str, bundled: bundles.Section | None = None) -> Content:
    chunks = sql.run(
        "SELECT keys, body FROM traces_chunk WHERE project_id = %s AND trace_number = %s AND position(%s IN keys) > 0",
        [project_id, trace_number, span_key(span_id)],
    )
    if bundled is None:
        bundled = dict(bundles.read(project_id, [trace_number], bundles.CONTENTS))
    return Contents(chunks, bundled.get(trace_number)).of(span_id)


class Contents:
    """A trace's chunks, unpacked a few at a time: unpacked, they can be a hundred times larger."""

    def __init__(self, chunks: Sequence[tuple[bytes, bytes]], bundled: bytes | None) -> None:
        self._holders: dict[bytes, dict[bytes, None]] = defaultdict(dict)
        for keys, body in chunks:
            for start in range(0, len(keys), KEY_BYTES):
                self._holders[keys[start : start + KEY_BYTES]][body] = None
        self._unpacked = lru_cache(maxsize=4)(_by_span)
        self._bundled = _grouped(_entries.decode(bundled) if bundled else ())

    def of(self, span_id: str) -> Content:
        holders = self._holders.get(span_key(span_id), ())
        loose = [entry for body in holders for entry in self._unpacked(body).get(span_id, ())]
        return _best(loose + self._bundled.get(span_id, []))


def _by_span(body: bytes) -> dict[str, list[Entry]]:
    return _grouped(unpack(body, _entries))


def read_traces(project_id: int, trace_numbers: Sequence[int]) -> Iterator[Contents]:
    """In the order given. The queries run at once, so the result can be used after the transaction."""
    chunks = defaultdict(list)
    for number, keys, body in sql.run(
        f"SELECT trace_number, keys, body FROM traces_chunk WHERE project_id = %s AND {_OF_TRACES}",
        [project_id, sql.array(trace_numbers)],
    ):
        chunks[number].append((keys, body))
    bundled = dict(bundles.read(project_id, trace_numbers, bundles.CONTENTS))
    return (Contents(chunks.pop(number, []), bundled.pop(number, None)) for number in trace_numbers)


def read_since(project_id: int, versions: dict[int, int]) -> Iterator[tuple[int, Iterable[list[Entry]]]]:
    """At least what came after the version given for each trace. A trace may be named twice."""
    bodies = defaultdict(list)
    for number, body in sql.run(
        "SELECT number, body FROM unnest(%s::bigint[], %s::bigint[]) AS seen(number, version), LATERAL ("
        " SELECT body FROM traces_chunk WHERE project_id = %s AND trace_number = number AND version > seen.version"
        " OFFSET 0) AS chunk",
        [sql.array(versions), sql.array(versions.values()), project_id],
    ):
        bodies[number].append(body)
    for number, chunks in bodies.items():
        yield number, (unpack(body, _entries) for body in chunks)
    for number, encoded in bundles.read(project_id, versions, bundles.CONTENTS):
        yield number, [_entries.decode(encoded)]


def repack(project_id: int, versions: dict[int, int], ended: set[int]) -> None:
    """Joins the traces' small chunks, up to the version given for each."""
    small = defaultdict(list)
    for number, mark, size, version in sql.run(
        "SELECT trace_number, checksum, size, version FROM traces_chunk "
        f"WHERE project_id = %s AND {_OF_TRACES} AND size < %s ORDER BY version",
        [project_id, sql.array(versions), CHUNK_BYTES // 2],
    ):
        if version <= versions[number]:
            small[number].append((mark, size))
    group: list[tuple[int, int]] = []
    weight = 0
    for number, chunks in small.items():
        if len(chunks) < (2 if number in ended else MAX_LOOSE_CHUNKS):
            continue
        for mark, size in chunks:
            group.append((number, mark))
            weight += size
            if weight > 8 * CHUNK_BYTES:  # bounds memory, whatever the trace's size
                _rewrite(project_id, group)
                group, weight = [], 0
    if group:
        _rewrite(project_id, group)


def _rewrite(project_id: int, chunks: list[tuple[int, int]]) -> None:
    entries: dict[int, list[Entry]] = defaultdict(list)
    newest = {}
    given = "(trace_number, checksum) IN (SELECT * FROM unnest(%s::bigint[], %s::bigint[]))"
    for number, version, chunk in _take(project_id, given, [sql.array(each) for each in zip(*chunks, strict=True)]):
        entries[number] += unpack(chunk.body, _entries)
        newest[number] = version
    save(project_id, ((n, newest[n], chunk) for n in entries for chunk in pack_chunks(_condense(entries[n]))))


def loose_bytes(project_id: int, trace_numbers: Collection[int]) -> dict[int, int]:
    """Unpacked, for each of the traces that has chunks."""
    sizes = f"SELECT trace_number, sum(size) FROM traces_chunk WHERE project_id = %s AND {_OF_TRACES} GROUP BY 1"
    return dict(sql.run(sizes, [project_id, sql.array(trace_numbers)])) if trace_numbers else {}


def take_loose(project_id: int, trace_numbers: Collection[int]) -> list[tuple[int, Packed]]:
    """Removes the traces' chunks, and gives them."""
    taken = _take(project_id, _OF_TRACES, [sql.array(trace_numbers)]) if trace_numbers else ()
    return [(number, chunk) for number, _, chunk in taken]


def _take(project_id: int, condition: str, parameters: list[str]) -> Iterator[tuple[int, int, Packed]]:
    """Oldest first. The digest and the follow-up both take chunks, so each leaves alone what the other holds."""
    removed = sql.run(
        "DELETE FROM traces_chunk WHERE ctid = ANY(ARRAY("
        f"SELECT ctid FROM traces_chunk WHERE project_id = %s AND {condition} FOR UPDATE SKIP LOCKED)) "
        "RETURNING trace_number, version, checksum, size, keys, body",
        [project_id, *parameters],
    )
    return ((number, version, Packed(*chunk)) for number, version, *chunk in sorted(removed))
