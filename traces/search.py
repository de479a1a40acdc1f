"""The search index, and its only door: every statement here names the project, since the table has no row security."""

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
from traces.text import fingerprint

# Postgres allows a row a megabyte of words.
PART_WORDS = 3500
# Up to this many hits are fetched and sorted. With more, walking the traces in order fills a page sooner.
FEW_HITS = 3000

_LOCKS = 0x5EA2
_IN_PARTS = "#parts"  # marks a trace whose words stand in several rows, so that no one row need hold all of a query's
_LABELLED = {tally.NODE: "node", tally.TOOL: "tool", tally.PATH: "path", tally.ENDING: "ending"}


def lock(project_id: int, *, wait: bool) -> bool:
    """One indexer for each project, until the transaction ends."""
    function = "pg_advisory_xact_lock" if wait else "pg_try_advisory_xact_lock"
    return sql.run(f"SELECT {function}({_LOCKS}, %s::int)::text", [project_id])[0][0] != "false"  # type: ignore[no-any-return]


def label(kind: str, value: str) -> str:
    """The word that stands for a filter's value. Hashed, because values may hold any character."""
    return f"#{fingerprint(f'{kind}={value}'):x}"


def terms(text: str) -> list[str]:
    """The words of a query. One that ends in * is a prefix."""
    found = []
    for typed in text.split():
        prefix = typed.endswith("*") and len(typed) > 3
        for word in sorted(words.query_words(typed)):
            open_ended = words.is_unspaced_letter(word) or (prefix and typed.rstrip("*").casefold().endswith(word))
            found.append(f"{word}:*" if open_ended else word)
    return found


def _labels(run: Run) -> Iterator[str]:
    trace = run.trace
    yield f"#project{trace.project_id}"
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
    """A running trace gets a row for what is new; an ended one is indexed afresh, in as few rows as hold it."""
    forget(project_id, [run.trace.id for run in runs if run.trace.status != "running"])
    bodies = defaultdict(list)
    for number, body in sql.run(
        "SELECT trace_number, body FROM traces_chunk AS chunk WHERE project_id = %(project)s"
        " AND trace_number = ANY(%(numbers)s::bigint[]) AND version > (SELECT coalesce(max(version), 0)"
        " FROM traces_words WHERE project_id = %(project)s AND trace_number = chunk.trace_number)",
        {"project": project_id, "numbers": sql.array(run.trace.id for run in runs)},
    ):
        bodies[number].append(body)
    rows = [row for run in runs if not run.trace.hidden for row in _rows(run, bodies[run.trace.id])]
    sql.insert(Words, project_id, rows, "ON CONFLICT DO NOTHING")


def _rows(run: Run, bodies: list[bytes]) -> Iterator[dict[str, Any]]:
    trace = run.trace
    said = (trace.trace_id.hex, trace.agent, trace.thread_id, trace.user_id, trace.message, *trace.tags)
    pieces = {text.encode() for text in {*said, *(span.report.name for span in run.spans)} if text}
    for body in bodies:
        entries = content.unpack_chunk(body)
        pieces |= words.pieces_of(value for entry in entries for value in astuple(entry.content) if value)
    found = [*set(_labels(run)), *words.content_words(pieces)]
    shared = [f"#project{trace.project_id}", _IN_PARTS] if trace.status == "running" or len(found) > PART_WORDS else []
    for part, start in enumerate(range(0, len(found), PART_WORDS)):
        text = " ".join(shared + found[start : start + PART_WORDS])
        yield {"trace_number": trace.id, "version": trace.version, "part": part, "words": text}


def forget(project_id: int, trace_numbers: Iterable[int]) -> None:
    sql.run(
        "DELETE FROM traces_words WHERE project_id = %s AND trace_number = ANY(%s::bigint[])",
        [project_id, sql.array(trace_numbers)],
    )


def has(project_id: int, term: str) -> Q:
    """A condition on Trace, checked trace by trace."""
    found = "traces_trace.id IN (SELECT trace_number FROM traces_words WHERE project_id = %s AND words @@ %s::tsquery)"
    return Q(RawSQL(found, [project_id, term], output_field=BooleanField()))


def has_all(project_id: int, wanted: list[str]) -> Q:
    """A condition on Trace that uses the inverted index where hits are few."""
    each = Q(*(has(project_id, term) for term in wanted))
    project, together = f"#project{project_id}", " & ".join(wanted)
    holding = "SELECT trace_number FROM traces_words WHERE project_id = %s AND words @@ %s::tsquery"
    # Without the fence, LIMIT tempts the planner to read the whole table in the hope of early hits.
    hits = f"WITH hit AS MATERIALIZED ({holding})"
    numbers = sql.run(f"{hits} SELECT * FROM hit LIMIT {FEW_HITS + 1}", [project_id, f"{project} & {together}"])
    if len(numbers) > FEW_HITS:
        return each
    if len(wanted) > 1:
        scattered = " INTERSECT ".join([holding] * len(wanted))
        numbers += sql.run(scattered, [v for term in wanted for v in (project_id, f"{project} & {_IN_PARTS} & {term}")])
    return Q(id__any=sql.array(number for (number,) in numbers))
