"""What is said of a whole run, but never filtered or sorted by. It is packed, in the run's row or in its bundle."""

import msgspec
from django.db.models import QuerySet

from traces import bundles, sql
from traces.models import Head, Trace
from traces.packing import unpack

_heads = msgspec.msgpack.Decoder(Head)


def fetch_traces(queryset: QuerySet[Trace]) -> list[Trace]:
    """One project's traces with their heads."""
    traces = sql.fetch(queryset)
    bundled = {}
    for trace in traces:
        trace.head = unpack(bytes(trace.loose_head), _heads) if trace.loose_head else Head()
        if trace.bundle is not None:
            bundled[trace.id] = trace
    for number, encoded in bundles.read(traces[0].project_id, bundled, bundles.HEADS) if bundled else ():
        bundled[number].head = _heads.decode(encoded)
    return traces
