"""Writes rows as JSON Lines, CSV or Parquet, a block at a time."""

import codecs
import io
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime
from decimal import Decimal
from functools import partial
from itertools import groupby
from operator import attrgetter
from typing import Any, get_args, get_origin

import msgspec
from msgspec.structs import astuple
lazy import pyarrow as pa
lazy from pyarrow.compute import replace_substring_regex
lazy from pyarrow.csv import CSVWriter
lazy from pyarrow.parquet import ParquetWriter

from traces.export.grouping import groups
from traces.export.rows import JSON, Row, SpanRow

Columns = dict[str, Any]
Cell = tuple[Any, Callable[[Any], object] | None]  # a column's Arrow type, and what turns a value into it

BLOCK_BYTES = 1_000_000
ROW_GROUP_BYTES = 16_000_000
# A spreadsheet would run a cell that begins with one of these.
_FORMULA = r"^( *[-=+@\t\r\n])"

_encoder = msgspec.json.Encoder()


def json_line(value: object) -> bytes:
    # Content keeps the layout that its client gave it. Inside a JSON string these two can't stand bare.
    return _encoder.encode(value).replace(b"\n", b" ").replace(b"\r", b" ") + b"\n"


def in_blocks(pieces: Iterable[bytes]) -> Iterator[bytes]:
    return map(b"".join, groups(pieces, len, BLOCK_BYTES))


def jsonl(rows: Iterable[Row], columns: Columns) -> Iterator[bytes]:
    return in_blocks(map(json_line, rows))


def _kind(hint: Any) -> Any:
    """The one plain type of a column, or JSON for what has none."""
    if hint is JSON or get_origin(hint) in (list, dict):
        return JSON
    first = (get_args(hint) or (hint,))[0]
    return str if isinstance(first, str) else first if first in (str, int, float, bool, datetime) else JSON


def _json_text(value: object) -> bytes:
    return bytes(value) if isinstance(value, msgspec.Raw) else _encoder.encode(value)


class _Drain(io.RawIOBase):
    """A file whose bytes are taken away as they are written."""

    def __init__(self) -> None:
        self.pieces: list[bytes] = []

    def writable(self) -> bool:
        return True

    def write(self, data: Any) -> int:
        self.pieces.append(bytes(data))
        return len(data)

    def take(self) -> bytes:
        taken, self.pieces = b"".join(self.pieces), []
        return taken


def csv_file(rows: Iterable[Row], columns: Columns) -> Iterator[bytes]:
    """Through Arrow, since Python's own writer takes longer to quote content than all the rest of an export."""
    cells = _cells(columns, (pa.string(), datetime.isoformat))
    # JSON needs no defusing: text in it begins with a quote.
    texts = [(index, name) for index, (name, hint) in enumerate(columns.items()) if _kind(hint) is str]

    def tables() -> Iterator[Any]:
        first = 1
        for group in groups(rows, _size, 4 * BLOCK_BYTES):
            table = _table(group, cells)
            for index, name in texts:
                table = table.set_column(index, name, replace_substring_regex(table[name], _FORMULA, r"'\1"))
            yield table.add_column(0, "row", pa.arange(first, first + len(group)))
            first += len(group)

    yield codecs.BOM_UTF8  # without it Excel reads the file in a legacy code page
    yield from _written(tables(), _schema(cells).insert(0, pa.field("row", pa.int64())), CSVWriter)


def parquet(rows: Iterable[Row], columns: Columns) -> Iterator[bytes]:
    cells = _cells(columns, (pa.timestamp("us", "UTC"), None))
    cells["cost_usd"] = (pa.decimal128(28, 12), Decimal)
    # Content is long, and nobody filters on its least and greatest value.
    short = [name for name, hint in columns.items() if hint is not JSON]
    writer = partial(ParquetWriter, compression="zstd", use_dictionary=short, write_statistics=short)
    tables = (_table(group, cells) for group in groups(rows, _size, ROW_GROUP_BYTES))
    yield from _written(tables, _schema(cells), writer)


def _cells(columns: Columns, time: Cell) -> dict[str, Cell]:
    plain = {str: pa.string(), int: pa.int64(), float: pa.float64(), bool: pa.bool_()}
    kinds = {kind: (arrow, None) for kind, arrow in plain.items()} | {datetime: time, JSON: (pa.string(), _json_text)}
    return {name: kinds[_kind(hint)] for name, hint in columns.items()}


def _schema(cells: dict[str, Cell]) -> Any:
    return pa.schema([(name, kind) for name, (kind, _) in cells.items()])


def _table(rows: list[Row], cells: dict[str, Cell]) -> Any:
    parts = []
    for names, alike in groupby(rows, attrgetter("__struct_fields__")):
        held = dict(zip(names, zip(*map(astuple, alike), strict=True), strict=True))
        nulls = [None] * len(held["id"])
        parts.append(pa.table({name: _array(held.get(name, nulls), *cell) for name, cell in cells.items()}))
    return pa.concat_tables(parts)


def _array(values: Sequence[Any], kind: Any, convert: Callable[[Any], object] | None) -> Any:
    if convert:
        values = [None if value is None else convert(value) for value in values]
    # JSON is valid UTF-8 already, and Arrow would check it again.
    return pa.array(values, pa.binary()).view(kind) if convert is _json_text else pa.array(values, kind)


def _written(tables: Iterable[Any], schema: Any, writer: Any) -> Iterator[bytes]:
    """Arrow writes each table on another core while the next is made."""
    drain = _Drain()
    with writer(drain, schema) as file, ThreadPoolExecutor(1, "export") as beside:
        writing = beside.submit(bytes)
        for table in tables:
            writing.result()
            block, writing = drain.take(), beside.submit(file.write_table, table)
            yield block
        writing.result()
    yield drain.take()


def _size(row: Row) -> int:
    if isinstance(row, SpanRow):
        return 2000 + len(row.input or b"") + len(row.output or b"") + len(row.attributes)
    return 2000


FORMATS = {
    "jsonl": (jsonl, "application/x-ndjson"),
    "csv": (csv_file, "text/csv; charset=utf-8"),
    "parquet": (parquet, "application/vnd.apache.parquet"),
}
