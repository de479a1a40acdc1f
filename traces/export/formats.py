"""Writes rows as JSON Lines, CSV or Parquet, a block at a time."""

import codecs
import io
from collections.abc import Callable, Iterable, Iterator
from datetime import datetime
from decimal import Decimal
from functools import partial
from typing import Any, get_args, get_origin

import msgspec
lazy import pyarrow as pa
lazy from pyarrow.compute import replace_substring_regex
lazy from pyarrow.csv import CSVWriter
lazy from pyarrow.parquet import ParquetWriter

from traces.export.grouping import groups
from traces.export.rows import JSON, Row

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

    def defused(name: str, values: Any) -> Any:
        # JSON needs no defusing: text in it begins with a quote.
        is_text = _kind(columns.get(name)) is str
        return replace_substring_regex(values, _FORMULA, r"'\1") if is_text else values

    yield codecs.BOM_UTF8  # without it Excel reads the file in a legacy code page
    cells = _cells({"row": int, **columns}, (pa.string(), datetime.isoformat))
    numbered = (row | {"row": number} for number, row in enumerate(rows, 1))
    yield from _written(groups(numbered, _size, 2 * BLOCK_BYTES), cells, CSVWriter, defused)


def parquet(rows: Iterable[Row], columns: Columns) -> Iterator[bytes]:
    cells = _cells(columns, (pa.timestamp("us", "UTC"), None))
    cells["cost_usd"] = (pa.decimal128(28, 12), Decimal)
    # Content is long, and nobody filters on its least and greatest value.
    short = [name for name, hint in columns.items() if hint is not JSON]
    writer = partial(ParquetWriter, compression="zstd", use_dictionary=short, write_statistics=short)
    yield from _written(groups(rows, _size, ROW_GROUP_BYTES), cells, writer)


def _cells(columns: Columns, time: Cell) -> dict[str, Cell]:
    plain = {str: pa.string(), int: pa.int64(), float: pa.float64(), bool: pa.bool_()}
    kinds = {kind: (arrow, None) for kind, arrow in plain.items()} | {datetime: time, JSON: (pa.string(), _json_text)}
    return {name: kinds[_kind(hint)] for name, hint in columns.items()}


def _written(
    batches: Iterable[list[Row]],
    cells: dict[str, Cell],
    writer: Any,
    finish: Callable[[str, Any], Any] = lambda _, same: same,
) -> Iterator[bytes]:
    schema = pa.schema([(name, kind) for name, (kind, _) in cells.items()])
    converters = [(name, convert) for name, (_, convert) in cells.items() if convert]
    drain = _Drain()
    with writer(drain, schema) as file:
        for group in batches:
            for name, convert in converters:
                for row in group:
                    if (value := row.get(name)) is not None:
                        row[name] = convert(value)
            values = pa.array(group, pa.struct(schema)).flatten()
            file.write_table(pa.table(list(map(finish, cells, values, strict=True)), schema=schema))
            yield drain.take()
    yield drain.take()


def _size(row: Row) -> int:
    return 2000 + len(row.get("input") or b"") + len(row.get("output") or b"") + len(row.get("attributes") or b"")


FORMATS = {
    "jsonl": (jsonl, "application/x-ndjson"),
    "csv": (csv_file, "text/csv; charset=utf-8"),
    "parquet": (parquet, "application/vnd.apache.parquet"),
}
