"""Traces and spans as files, for the API and the command line alike."""

from collections.abc import Callable, Iterator

from traces.export import rows
from traces.export.formats import FORMATS
from traces.export.rows import Kind, Row, Selection


def write(
    kind: Kind, selection: Selection, file_format: str, progress: Callable[[int], object] = int
) -> Iterator[bytes]:
    """`progress` is told each time some traces are done."""

    def each_row() -> Iterator[Row]:
        for traces, batch in rows.rows(kind, selection, importable=file_format == "jsonl"):
            yield from batch
            progress(traces)

    return FORMATS[file_format][0](each_row(), rows.columns(kind, selection))
