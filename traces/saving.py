"""Writes changed traces: their rows, and their packed parts to a bundle or to rows of their own."""

from collections import defaultdict
from dataclasses import dataclass

import msgspec

from traces import bundles, content, pages, sql
from traces.content import Packed
from traces.draft import Draft
from traces.models import Trace
from traces.packing import compress

# Unpacked. A run with more content repeats itself so much that other runs add little.
BUNDLED_CONTENT_BYTES = 128_000


@dataclass(slots=True)
class _Parts:
    """What is yet to be written of one trace."""

    trace: Trace
    head: bytes
    pages: pages.Pages
    changed_pages: set[int]
    chunks: list[Packed]
    small: bool = False  # its content may go to its bundle

    @property
    def content_bytes(self) -> int:
        return sum([chunk.size for chunk in self.chunks])


def save(project_id: int, drafts: list[Draft], version: int) -> None:
    runs = [_Parts(d.trace, msgspec.msgpack.encode(d.trace.head), d.pages, d.pages.changed(), d.chunks) for d in drafts]
    joining = [
        run for run in runs if run.trace.bundle is None and run.trace.status != "running" and run.pages.count == 1
    ]
    bundled = joining + [run for run in runs if run.trace.bundle is not None]
    _gather_content(project_id, bundled)
    _join(project_id, joining)
    _save_rows(project_id, runs)
    _fill_bundles(project_id, bundled)
    pages.save(project_id, [run.pages.row(run.trace.id, number) for run in runs for number in run.changed_pages])
    content.save(project_id, ((run.trace.id, version, chunk) for run in runs for chunk in run.chunks))


def _gather_content(project_id: int, runs: list[_Parts]) -> None:
    """Finds the small runs, and takes back the chunks that were stored while they ran."""
    stored = {run.trace.id: run for run in runs if run.trace.id is not None}
    sizes = content.loose_bytes(project_id, stored)
    for run in runs:
        run.small = sizes.get(run.trace.id, 0) + run.content_bytes <= BUNDLED_CONTENT_BYTES
    for number, chunk in content.take_loose(project_id, [number for number in sizes if stored[number].small]):
        stored[number].chunks.append(chunk)


def _join(project_id: int, runs: list[_Parts]) -> None:
    pages.delete(project_id, [run.trace.id for run in runs if run.trace.id is not None])
    sizes = [len(run.head) + len(run.pages.encoded[0]) + run.small * run.content_bytes for run in runs]
    for run, number in zip(runs, bundles.choose(project_id, sizes) if runs else (), strict=True):
        run.trace.bundle = number


def _save_rows(project_id: int, runs: list[_Parts]) -> None:
    for run in runs:
        run.trace.loose_head = compress(run.head) if run.trace.bundle is None else None
    names = sql.columns(Trace)
    rows = [{name: vars(run.trace)[name] for name in names} for run in runs]
    tail = f"{sql.replacing(Trace, 'project_id', 'trace_id')} RETURNING trace_id, id"
    numbers = dict(sql.insert(Trace, project_id, rows, tail))
    for run in runs:
        run.trace.id = numbers[run.trace.trace_id]


def _fill_bundles(project_id: int, runs: list[_Parts]) -> None:
    members = defaultdict(list)
    for run in runs:
        members[run.trace.bundle or 0].append(run)

    def fill(bundle: int, sections: list[bundles.Section]) -> None:
        heads, first_pages, contents = sections
        for run in members[bundle]:
            number = run.trace.id
            heads[number], first_pages[number] = run.head, run.pages.encoded[0]
            run.changed_pages.discard(0)
            if run.small and run.chunks and len(held := contents.get(number, b"")) <= BUNDLED_CONTENT_BYTES:
                contents[number], run.chunks = content.joined(held, run.chunks), []

    bundles.rewrite(project_id, members, fill)
