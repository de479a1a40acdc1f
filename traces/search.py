"""The search index, and its only door: each statement here names the project, since the table has no row security."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any

from django.db.models import BooleanField, Q
from django.db.models.expressions import RawSQL
from msgspec.structs import astuple

from traces import content, sql, tally, words
from traces.models import Words
from traces.prices import listed_name
from traces.runs import Run, stored_tally

# Up to this many hits are fetched and sorted. With more, walking the traces in order fills a page sooner.
FEW_HITS = 4000

_LOCKS = 0x5EA2
_LABELLED = {tally.NODE: "node", tally.TOOL: "tool", tally.PATH: "path", tally.ENDING: "ending"}
_HOLDING = "SELECT trace_number FROM traces_words WHERE project_id = %s AND words @> %s::int[]"


def lock(project_id: int, *, wait: bool) -> bool:
    """One indexer for each project, until the transaction ends."""
    function = "pg_advisory_xact_lock" if wait else "pg_try_advisory_xact_lock"
    [(taken,)] = sql.run(f"SELECT {function}({_LOCKS}, %s::int)::text", [project_id])
    return bool(taken != "false")


def label(kind: str, value: object) -> bytes:
    """The word that stands for a filter's value. No word of content holds these signs."""
    return f"#{kind}={value}".encode()


def _labels(run: Run) -> Iterator[bytes]:
    trace = run.trace
    yield label("project", trace.project_id)
    if trace.status == "running":  # its words stand in several rows, so no one row need hold all of a query's
        yield label("running", trace.project_id)
    yield from (label("tag", tag) for tag in trace.tags)
    yield from (label(f"meta.{key}", value) for key, value in trace.metadata.items())
    if trace.graph_version:
        yield label("version", trace.graph_version)
    for dimension, key, detail, _ in stored_tally(trace):
        if dimension == tally.CALL:
            yield from (label("model", key.lower()), label("model", listed_name(key, None)))
        elif dimension == tally.EDGE:
            yield label("edge", f"{key}>{detail}")
        elif dimension in _LABELLED:
            yield label(_LABELLED[dimension], key)


def index(project_id: int, runs: list[Run]) -> None:
    """A running trace gets a row for what is new; an ended one is indexed afresh, in one row."""
    forget(project_id, [run.trace.id for run in runs if run.trace.status != "running"])
    bodies = defaultdict(list)
    for number, body in sql.run(
        "SELECT trace_number, body FROM traces_chunk AS chunk WHERE project_id = %(project)s"
        " AND trace_number = ANY(%(numbers)s::bigint[]) AND version > (SELECT coalesce(max(version), 0)"
        " FROM traces_words WHERE project_id = %(project)s AND trace_number = chunk.trace_number)",
        {"project": project_id, "numbers": sql.array(run.trace.id for run in runs)},
    ):
        bodies[number].append(body)
    rows = [_row(run, bodies[run.trace.id]) for run in runs if not run.trace.hidden]
    sql.insert(Words, project_id, rows, "ON CONFLICT DO NOTHING")


def _row(run: Run, bodies: list[bytes]) -> dict[str, Any]:
    trace = run.trace
    said = (trace.trace_id.hex, trace.agent, trace.thread_id, trace.user_id, trace.message, *trace.tags)
    pieces = {text.encode() for text in {*said, *(span.report.name for span in run.spans)} if text}
    for body in bodies:
        entries = content.unpack_chunk(body)
        pieces |= words.pieces_of([value for entry in entries for value in astuple(entry.content) if value])
    found = words.content_words(pieces)
    found.update(_labels(run))
    return {"trace_number": trace.id, "version": trace.version, "words": sql.array(words.hashes(found))}


def forget(project_id: int, trace_numbers: Iterable[int]) -> None:
    sql.run(
        "DELETE FROM traces_words WHERE project_id = %s AND trace_number = ANY(%s::bigint[])",
        [project_id, sql.array(trace_numbers)],
    )


def holds(project_id: int, wanted: list[bytes]) -> Q:
    """A condition on Trace, checked trace by trace."""
    if not wanted:
        return Q()
    each = " AND ".join(f"bool_or({number} = ANY(words))" for number in words.hashes(wanted))
    check = (
        f"coalesce((SELECT {each} FROM traces_words WHERE project_id = %s AND trace_number = traces_trace.id), false)"
    )
    return Q(RawSQL(check, [project_id], output_field=BooleanField()))


def find(project_id: int, wanted: list[bytes]) -> Q:
    """The same condition, through the inverted index where hits are few."""

    def parameters(kind: str, some: list[bytes]) -> list[object]:
        return [project_id, sql.array(words.hashes([label(kind, project_id), *some]))]

    # Without the fence, LIMIT tempts the planner to read the whole table in the hope of early hits.
    first_hits = f"WITH hit AS MATERIALIZED ({_HOLDING}) SELECT * FROM hit LIMIT {FEW_HITS + 1}"
    numbers = sql.run(first_hits, parameters("project", wanted))
    if len(numbers) > FEW_HITS:
        return holds(project_id, wanted)
    if len(wanted) > 1:
        scattered = " INTERSECT ".join([_HOLDING] * len(wanted))
        numbers += sql.run(scattered, [value for word in wanted for value in parameters("running", [word])])
    return Q(id__any=sql.array(number for (number,) in numbers))
