"""One trace as a JSON document, or as a page that needs no server and runs no script."""

import json
from collections.abc import Iterator

import msgspec
from django.template.loader import get_template

from traces.api.shapes import trace_out
from traces.export.formats import in_blocks, json_line
from traces.export.rows import SpanRow, span_rows
from traces.models import Trace

MAX_INDENT = 12


def as_json(trace: Trace) -> Iterator[bytes]:
    def pieces() -> Iterator[bytes]:
        yield json_line(trace_out(trace))[: -len("}\n")] + b',"spans":[\n'
        for index, row in enumerate(span_rows(trace.project_id, [trace], importable=True)):
            yield (b"," if index else b"") + json_line(row)
        yield b"]}\n"

    return in_blocks(pieces())


def as_html(trace: Trace) -> Iterator[bytes]:
    def pieces() -> Iterator[str]:
        yield get_template("traces/report.html").render({"trace": trace_out(trace)})
        template = get_template("traces/report_span.html")
        depths: dict[str | None, int] = {}
        for row in span_rows(trace.project_id, [trace], importable=True):
            depths[row.id] = depths.get(row.parent_id, -1) + 1
            yield template.render({"span": row, "depth": min(depths[row.id], MAX_INDENT), **_layout(trace, row)})
        yield "</main></body></html>"

    return in_blocks(piece.encode() for piece in pieces())


def _layout(trace: Trace, row: SpanRow) -> dict[str, object]:
    whole_ms = max((trace.duration_us or 0) / 1000, 1)
    begin = min((row.started_at - trace.started_at).total_seconds() * 1000 / whole_ms, 1)
    width = min((row.duration_ms or 0) / whole_ms, 1 - begin)
    content = {"error": row.error, "input": row.input, "output": row.output, "attributes": row.attributes}
    values = [(name, _readable(bytes(value))) for name, value in content.items() if value]
    return {"bar": f"margin-left:{begin:.2%};width:{width:.2%}", "values": values}


def _readable(value: bytes) -> str:
    return json.loads(value) if value.startswith(b'"') else msgspec.json.format(value, indent=2).decode()  # type: ignore[no-any-return]
