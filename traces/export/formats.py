"""Writes rows as JSON Lines, CSV or Parquet, a block at a time."""

import csv
import io
from collections.abc import Callable, Iterable, Iterator
from datetime import datetime
from decimal import Decimal
from typing import Any, get_args, get_origin

import msgspec

from traces.export.rows import JSON, Row

Columns = dict[str, Any]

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


def _json_text(value: object) -> str:
    return str(value if isinstance(value, msgspec.Raw) else _encoder.encode(value), "utf-8")  # type: ignore[call-overload,no-any-return]


def _defused(text: str) -> str:
    return f"'{text}" if text.lstrip(" ").startswith(_FORMULA_STARTS) else text


def csv_file(rows: Iterable[Row], columns: Columns) -> Iterator[bytes]:
    # JSON needs no defusing: text in it begins with a quote.
    writers: dict[Any, Callable[[Any], object]] = {str: _defused, JSON: _json_text, datetime: datetime.isoformat}
    cells = [(name, writers.get(_kind(hint), str)) for name, hint in columns.items()]
    text = io.StringIO()
    text.write("\ufeff")  # without it Excel reads the file in a legacy code page
    writer = csv.writer(text)
    writer.writerow(["row", *columns])
    for number, row in enumerate(rows, 1):
        writer.writerow(
            [number, *(None if (value := row.get(name)) is None else write(value) for name, write in cells)]
        )
        if text.tell() >= BLOCK_BYTES:
            yield text.getvalue().encode()
            text.seek(0)
            text.truncate()
    yield text.getvalue().encode()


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


def parquet(rows: Iterable[Row], columns: Columns) -> Iterator[bytes]:
    import pyarrow as pa
    import pyarrow.parquet as pq

    plain = {
        str: pa.string(),
        int: pa.int64(),
        float: pa.float64(),
        bool: pa.bool_(),
        datetime: pa.timestamp("us", "UTC"),
    }
    types: dict[str, tuple[Any, Callable[[Any], object] | None]] = {
        name: (pa.string(), _json_text) if _kind(hint) is JSON else (plain[_kind(hint)], None)
        for name, hint in columns.items()
    }
    types["cost_usd"] = (pa.decimal128(28, 12), Decimal)
    schema = pa.schema([(name, kind) for name, (kind, _) in types.items()])
    drain = _Drain()
    with pq.ParquetWriter(drain, schema, compression="zstd") as writer:
        for group in _row_groups(rows):
            values = {name: [row.get(name) for row in group] for name in types}
            for name, (_, convert) in types.items():
                if convert:
                    values[name] = [None if value is None else convert(value) for value in values[name]]
            writer.write_table(pa.table(values, schema))
            yield drain.take()
    yield drain.take()


def _row_groups(rows: Iterable[Row]) -> Iterator[list[Row]]:
    group: list[Row] = []
    size = 0
    for row in rows:
        group.append(row)
        size += 2000 + sum(len(row.get(name) or b"") for name in ("input", "output", "attributes"))
        if size >= ROW_GROUP_BYTES:
            yield group
            group, size = [], 0
    if group:
        yield group


FORMATS = {
    "jsonl": (jsonl, "application/x-ndjson"),
    "csv": (csv_file, "text/csv; charset=utf-8"),
    "parquet": (parquet, "application/vnd.apache.parquet"),
}
