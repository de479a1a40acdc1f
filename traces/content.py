"""Packs and reads the inputs, outputs and attributes of spans."""

import zlib
from collections import defaultdict
from collections.abc import Iterable, Iterator

import msgspec
from msgspec import Struct
from msgspec.structs import astuple

from traces import sql
from traces.models import Chunk
from traces.packing import pack, span_key, span_keys, unpack
from traces.records import Content

# Unpacked. A larger chunk shares more history between spans, but opening one span unpacks all of it: 4 MB takes 3 ms.
CHUNK_BYTES = 4_000_000
# A running trace's small chunks are joined once there are this many, and an ended one's always.
MAX_LOOSE_CHUNKS = 64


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
        if weight := sum(map(len, filter(None, astuple(entry.content)))):
            if group and size + weight > CHUNK_BYTES:
                yield _packed(group, size)
                group, size = [], 0
            group.append(entry)
            size += weight
    if group:
        yield _packed(group, size)


def _packed(entries: list[Entry], size: int) -> Packed:
    body = pack(entries)
    checksum = (zlib.crc32(body) << 31) ^ zlib.adler32(body)
    return Packed(checksum, size, span_keys({entry.span_id: None for entry in entries}), body)


def unpack_chunk(body: bytes) -> list[Entry]:
    return unpack(body, _entries)


def save(project_id: int, chunks: Iterable[tuple[int, int, Packed]]) -> None:
    """Stores chunks, each given with its trace's number and version. A batch sent again adds nothing."""
    rows = [{"trace_number": number, "version": version, **msgspec.structs.asdict(c)} for number, version, c in chunks]
    sql.insert(Chunk, project_id, rows, "ON CONFLICT DO NOTHING")


def join(entries: Iterable[Entry]) -> dict[str, Content]:
    """Each span's content. An end's value wins over a start's, then the longer, then the greater."""
    by_span: dict[str, list[Entry]] = defaultdict(list)
    for entry in entries:
        by_span[entry.span_id].append(entry)
    return {span_id: copies[0].content if len(copies) == 1 else _best(copies) for span_id, copies in by_span.items()}


def _best(copies: list[Entry]) -> Content:
    fields = zip(*(astuple(copy.content) for copy in copies), strict=True)
    return Content(*(_best_value(zip(copies, values, strict=True)) for values in fields))


def _best_value(offers: Iterable[tuple[Entry, bytes | None]]) -> bytes | None:
    ranked = [(copy.final, len(value), value) for copy, value in offers if value]
    return max(ranked)[2] if ranked else None


def condense(entries: Iterable[Entry]) -> list[Entry]:
    """At most one start and one end for each span, neighbours together, without values that an end has replaced."""
    ordered = list(entries)
    ends = join(entry for entry in ordered if entry.final)
    starts = join(entry for entry in ordered if not entry.final)
    kept = []
    for span_id in dict.fromkeys(entry.span_id for entry in ordered):
        start, end = starts.get(span_id), ends.get(span_id)
        if start and end:
            start = Content(*(None if new else old for old, new in zip(astuple(start), astuple(end), strict=True)))
        kept += [Entry(span_id, final, content) for final, content in ((False, start), (True, end)) if content]
    return kept


def read_span(project_id: int, trace_number: int, span_id: str) -> Content:
    bodies = sql.run(
        "SELECT body FROM traces_chunk WHERE project_id = %s AND trace_number = %s AND position(%s IN keys) > 0",
        [project_id, trace_number, span_key(span_id)],
    )
    entries = (entry for (body,) in bodies for entry in unpack_chunk(body) if entry.span_id == span_id)
    return join(entries).get(span_id, Content())


def read_bodies(project_id: int, trace_numbers: Iterable[int]) -> dict[int, list[bytes]]:
    """The traces' chunks, still packed: unpacked they can be a hundred times larger."""
    bodies = defaultdict(list)
    for number, body in sql.run(
        "SELECT trace_number, body FROM traces_chunk WHERE project_id = %s AND trace_number = ANY(%s::bigint[]) "
        "ORDER BY trace_number, version",
        [project_id, sql.array(trace_numbers)],
    ):
        bodies[number].append(body)
    return bodies


def repack(project_id: int, versions: dict[int, int], ended: set[int]) -> None:
    """Joins the traces' small chunks, up to the version given for each."""
    small = defaultdict(list)
    for number, checksum, size, version in sql.run(
        "SELECT trace_number, checksum, size, version FROM traces_chunk "
        "WHERE project_id = %s AND trace_number = ANY(%s::bigint[]) AND size < %s ORDER BY version",
        [project_id, sql.array(versions), CHUNK_BYTES // 2],
    ):
        if version <= versions[number]:
            small[number].append((checksum, size))
    group: list[tuple[int, int]] = []
    weight = 0
    for number, chunks in small.items():
        if len(chunks) < (2 if number in ended else MAX_LOOSE_CHUNKS):
            continue
        for checksum, size in chunks:
            group.append((number, checksum))
            weight += size
            if weight > 8 * CHUNK_BYTES:  # bounds memory, whatever the trace's size
                _rewrite(project_id, group)
                group, weight = [], 0
    if group:
        _rewrite(project_id, group)


def _rewrite(project_id: int, chunks: list[tuple[int, int]]) -> None:
    numbers, checksums = zip(*chunks, strict=True)
    removed = sql.run(
        "DELETE FROM traces_chunk USING unnest(%s::bigint[], %s::bigint[]) AS given(number, sum) "
        "WHERE project_id = %s AND trace_number = given.number AND checksum = given.sum "
        "RETURNING trace_number, version, body",
        [sql.array(numbers), sql.array(checksums), project_id],
    )
    entries: dict[int, list[Entry]] = defaultdict(list)
    newest = {}
    for number, version, body in sorted(removed):
        entries[number] += unpack_chunk(body)
        newest[number] = version
    save(project_id, ((n, newest[n], chunk) for n in entries for chunk in pack_chunks(condense(entries[n]))))
