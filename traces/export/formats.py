"""Writes rows as JSON Lines, CSV or Parquet, a block at a time."""

import codecs
import io
from collections.abc import Callable, Iterable, Iterator
from datetime import datetime
from decimal import Decimal
from functools import partial
from typing import Any, get_args, get_origin

import msgspec

from traces.export.rows import JSON, Row

Columns = dict[str, Any]
Cell = tuple[Any, Callable[[Any], object] | None]  # a column's Arrow type, and what turns a value into it

BLOCK_BYTES = 1_000_000
ROW_GROUP_BYTES = 16_000_000
# A spreadsheet would run a cell that begins with one of these.
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r", "\n")

_encoder = msgspec.json.Encoder()


def json_line(value: object) -> bytes:
    # Content keeps the layout that its client gave it. Inside a JSON string these two can't stand bare.
    return _encoder.encode(value).replace(b"\n", b" ").replace(b"\r", b" ") + b"\n"


def in_blocks(pieces: Iterable[bytes]) -> Iterator[bytes]:
    block = bytearray()
    for piece in pieces:
        block += piece
        if len(block) >= BLOCK_BYTES:
            yield bytes(block)
            block.clear()
    yield bytes(block)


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


def _defused(text: str) -> str:
    return f"'{text}" if text.lstrip(" ").startswith(_FORMULA_STARTS) else text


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
    import pyarrow as pa
    from pyarrow.csv import CSVWriter

    yield codecs.BOM_UTF8  # without it Excel reads the file in a legacy code page
    # JSON needs no defusing: text in it begins with a quote.
    cells = _cells(columns, {str: (pa.string(), _defused), datetime: (pa.string(), datetime.isoformat)})
    numbered = (row | {"row": number} for number, row in enumerate(rows, 1))
    yield from _written(numbered, {"row": (pa.int64(), None), **cells}, CSVWriter, BLOCK_BYTES)


def parquet(rows: Iterable[Row], columns: Columns) -> Iterator[bytes]:
    import pyarrow as pa
    from pyarrow.parquet import ParquetWriter

    cells = _cells(columns, {str: (pa.string(), None), datetime: (pa.timestamp("us", "UTC"), None)})
    cells["cost_usd"] = (pa.decimal128(28, 12), Decimal)
    yield from _written(rows, cells, partial(ParquetWriter, compression="zstd"), ROW_GROUP_BYTES)


def _cells(columns: Columns, own: dict[Any, Cell]) -> dict[str, Cell]:
    import pyarrow as pa

    kinds = {int: (pa.int64(), None), float: (pa.float64(), None), bool: (pa.bool_(), None), **own}
    kinds[JSON] = (pa.string(), _json_text)
    return {name: kinds[_kind(hint)] for name, hint in columns.items()}


def _written(rows: Iterable[Row], cells: dict[str, Cell], writer: Any, group_bytes: int) -> Iterator[bytes]:
    import pyarrow as pa

    schema = pa.schema([(name, kind) for name, (kind, _) in cells.items()])
    drain = _Drain()
    with writer(drain, schema) as file:
        for group in _row_groups(rows, group_bytes):
            values = {name: [row.get(name) for row in group] for name in cells}
            for name, (_, convert) in cells.items():
                if convert:
                    values[name] = [None if value is None else convert(value) for value in values[name]]
            file.write_table(pa.table(values, schema))
            yield drain.take()
    yield drain.take()


def _row_groups(rows: Iterable[Row], group_bytes: int) -> Iterator[list[Row]]:
    group: list[Row] = []
    size = 0
    for row in rows:
        group.append(row)
        size += 2000 + sum(len(row.get(name) or b"") for name in ("input", "output", "attributes"))
        if size >= group_bytes:
            yield group
            group, size = [], 0
    if group:
        yield group


FORMATS = {
    "jsonl": (jsonl, "application/x-ndjson"),
    "csv": (csv_file, "text/csv; charset=utf-8"),
    "parquet": (parquet, "application/vnd.apache.parquet"),
}
