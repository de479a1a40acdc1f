"""Finds traces by the words of their content and by their labels: models, nodes, tags, metadata and the like."""

import hashlib
from collections.abc import Iterator, Sequence
from functools import lru_cache

from django.db.models import BooleanField, Q
from django.db.models.expressions import RawSQL
from msgspec.structs import astuple
lazy import numpy as np

from traces import content, sql, tally
from traces.models import FollowUp
from traces.prices import listed_name
from traces.runs import Run, stored_tally
from traces.search import words
lazy from traces.search import index  # with NumPy, which a process that never searches doesn't load
lazy from traces.search.segments import Numbers

# Up to this many hits are fetched and sorted. With more, walking the traces in order fills a page sooner.
FEW_HITS = 3000

_LOCKS = 0x5EA2
_LABELLED = {tally.NODE: "node", tally.TOOL: "tool", tally.PATH: "path", tally.ENDING: "ending"}


def lock(project_id: int, *, wait: bool) -> bool:
    """One indexer for each project, until the transaction ends."""
    function = "pg_advisory_xact_lock" if wait else "pg_try_advisory_xact_lock"
    [(taken,)] = sql.run(f"SELECT {function}({_LOCKS}, %s::int)::text", [project_id])
    return bool(taken != "false")


@lru_cache(maxsize=2000)
def label(kind: str, value: str) -> bytes:
    """The word that stands for a filter's value. No word of content begins with this sign."""
    return b"#" + hashlib.blake2b(f"{kind}={value}".encode(), digest_size=7).hexdigest().encode()


def _labels(run: Run) -> Iterator[bytes]:
    trace = run.trace
    yield from (label("tag", tag) for tag in trace.head.tags)
    yield from (label(f"meta.{key}", value) for key, value in trace.head.metadata.items())
    if trace.graph_version:
        yield label("version", trace.graph_version)
    for dimension, key, detail, _ in stored_tally(trace):
        if dimension == tally.CALL:
            yield from (label("model", key.lower()), label("model", listed_name(key, None)))
        elif dimension == tally.EDGE:
            yield label("edge", f"{key}>{detail}")
        elif dimension in _LABELLED:
            yield label(_LABELLED[dimension], key)


def add(project_id: int, runs: list[Run]) -> None:
    """Of a running trace, what is new is added; an ended one is indexed afresh."""
    running = [run.trace.id for run in runs if run.trace.status == "running"]
    indexed = index.retire(project_id, [run.trace.id for run in runs if run.trace.status != "running"], running)
    runs = [run for run in runs if not run.trace.hidden]
    found = {run.trace.id: [_own_words(run), *_labels(run)] for run in runs}
    for number, chunks in content.read_since(project_id, {number: indexed.get(number, 0) for number in found}):
        pieces = set()
        for entries in chunks:
            pieces |= words.pieces_of([value for entry in entries for value in astuple(entry.content) if value])
        found[number].append(words.content_words(pieces))
    index.add(project_id, [(run.trace.id, run.trace.version, b" ".join(found[run.trace.id])) for run in runs])


def _own_words(run: Run) -> bytes:
    trace = run.trace
    said = (trace.trace_id.hex, trace.agent, trace.thread_id, trace.user_id, trace.message, *trace.head.tags)
    return words.content_words({text.encode() for text in {*said, *(span.report.name for span in run.spans)} if text})


def forget(project_id: int, trace_numbers: Sequence[int]) -> None:
    """They are no longer found, and `purge` removes what is left of their words."""
    index.retire(project_id, trace_numbers, purge=True)


def purge(project_id: int, segment_id: int) -> None:
    lock(project_id, wait=True)
    index.rewrite(project_id, [segment_id])


def holding(project_id: int, wanted: list[bytes]) -> Q:
    """The condition on Trace that it holds all these words."""
    return _among(index.holding(project_id, b" ".join(wanted)))


def lacking(project_id: int, wanted: list[bytes]) -> Q:
    """The opposite of `holding`. Naming the traces spares a walk through all of them when only a few lack the words."""
    waiting = FollowUp.objects.filter(project_id=project_id).values_list("trace_number", flat=True)
    return _among(index.lacking(project_id, b" ".join(wanted), list(waiting)))


def first_unindexed_version(project_id: int) -> int | None:
    return FollowUp.objects.filter(project_id=project_id).order_by("version").values_list("version", flat=True).first()


def _among(numbers: Numbers) -> Q:
    if len(numbers) <= FEW_HITS:
        return Q(id__any=sql.array(numbers.tolist()))
    first, last = int(numbers.min()), int(numbers.max())
    chosen = np.zeros(last - first + 1, np.bool_)
    chosen[numbers - first] = True
    bitmap = np.packbits(chosen, bitorder="little")
    is_set = "CASE WHEN traces_trace.id BETWEEN %s AND %s THEN get_bit(%s, traces_trace.id - %s) = 1 ELSE false END"
    return Q(RawSQL(is_set, [first, last, bitmap.tobytes(), first], output_field=BooleanField()))
