from contextlib import suppress

import zstandard

from operations.erasure.tenants import tables_with
from tenants.db import maintenance
from tests.support.spans import Run
from traces import sql
from traces.packing import decompress_pieces
from traces.search import segments


def holding(project_id, *texts):
    """The tables in which a project's rows hold any of the texts, packed or not."""
    found = set()
    with maintenance():
        for table in tables_with("project_id"):
            for (row,) in sql.run(f"SELECT to_jsonb(t) FROM {table} t WHERE project_id = %s", [project_id]):
                if any(text.lower() in _readable(row).lower() for text in texts):
                    found.add(table)
    return found


def _readable(row):
    blobs = {name: bytes.fromhex(value[2:]) for name, value in row.items() if str(value).startswith("\\x")}
    if "contents" in blobs:
        unpacked = decompress_pieces(blobs[name] for name in ("heads", "pages", "contents"))
    else:
        unpacked = list(blobs.values())
        for blob in blobs.values():
            with suppress(zstandard.ZstdError):
                unpacked.append(zstandard.decompress(blob[1:]))
    return str(row) + b"".join(unpacked).decode(errors="replace")


def indexed(project_id, word):
    """Whether the search index holds a word's hash at all, even for a trace that is gone."""
    with maintenance():
        bodies = sql.run("SELECT body FROM traces_block WHERE project_id = %s", [project_id])
    return any(segments.places_of(segments.hashes(word)[0][0], body).size for (body,) in bodies)


def row_counts(project_id):
    counting = "SELECT count(*) FROM {} WHERE project_id = %s"
    with maintenance():
        counts = {table: sql.run(counting.format(table), [project_id])[0][0] for table in tables_with("project_id")}
    return {table: count for table, count in counts.items() if count}


def chat(text, **fields):
    """A run in which `text` is asked, passed to a model and repeated by a tool that fails."""
    run = Run(input={"messages": [{"role": "user", "content": text}]}, output=f"You said {text}", **fields)
    node = run.node("answer", input={"question": text})
    run.call(node, input=[{"role": "user", "content": text}], response_id=f"reply-{run.id}")
    run.span("lookup", node, kind="tool", input=text, status="error", error=f"KeyError: {text}")
    return run
