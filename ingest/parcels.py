"""What the inbox holds: a request translated, with its content already packed, so the digest only moves content."""

import re
import zlib
from collections import defaultdict

import msgspec
from msgspec import Struct

from ingest.masking import mask
from tenants.models import Project
from traces.content import Entry, pack_chunks
from traces.packing import unpack
from traces.records import Content, Declaration, Delivery, Report, ScoreReport
from traces.store import Arrival

_MESSAGE_IDS = re.compile(rb'id\\*": ?\\*"[^"]*"')
_FAILED_TOOL = re.compile(rb'"status": ?"error"')


class Repricing(Struct, array_like=True):
    """Calls that ended in this range of microseconds are yet to be priced again."""

    start_us: int
    end_us: int


class Parcel(Struct, array_like=True):
    arrivals: list[Arrival] = []
    scores: list[ScoreReport] = []
    declarations: list[Declaration] = []
    repricing: Repricing | None = None

    @property
    def reports(self) -> int:
        return sum(len(arrival.reports) for arrival in self.arrivals)


_parcels = msgspec.msgpack.Decoder(Parcel)


def open_parcel(body: bytes) -> Parcel:
    return unpack(body, _parcels)


def wrap(delivery: Delivery, project: Project) -> Parcel:
    for event in delivery.events:  # before masking, which makes different inputs look alike
        _measure(event.report, event.content)
    mask(delivery, project)
    reports: dict[str, list[Report]] = defaultdict(list)
    entries: dict[str, list[Entry]] = defaultdict(list)
    for event in delivery.events:
        report = event.report
        reports[event.trace_id].append(report)
        entries[event.trace_id].append(Entry(report.span_id, report.ended_us is not None, event.content))
    arrivals = [Arrival(trace_id, found, list(pack_chunks(entries[trace_id]))) for trace_id, found in reports.items()]
    arrivals += [Arrival(trace_id, [], []) for trace_id in delivery.alive if trace_id not in reports]
    return Parcel(arrivals, delivery.scores, delivery.declarations)


def _measure(report: Report, content: Content) -> None:
    # An end that travels apart from its start doesn't say what it is the end of.
    bare = report.kind is None and report.name is None
    is_tool = bare or report.kind == "tool"
    if content.input is not None:
        report.input_bytes = len(content.input)
        report.input_shape = _shape(content.input) if is_tool else None
    if content.output is not None:
        report.output_bytes = len(content.output)
        report.output_shape = _shape(content.output) if is_tool else None
        if (bare or (report.node is not None and report.name == report.node)) and _FAILED_TOOL.search(content.output):
            report.failed_tool_message = True


def _shape(value: bytes) -> int:
    return zlib.crc32(_MESSAGE_IDS.sub(b"", value).translate(None, b"0123456789"))
