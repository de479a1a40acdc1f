"""One change to a project's traces, with everything that follows from it."""

from collections.abc import Iterator
from contextlib import contextmanager

from alerts import spend
from tenants.db import tenant
from traces import live
from traces.store import Writer


@contextmanager
def writing(project_id: int) -> Iterator[Writer]:
    """Traces, totals, budgets and their alerts commit together, and open pages hear of it afterwards."""
    with tenant(project_id):
        writer = Writer(project_id)
        yield writer
        changes = writer.finish()
        spend.record(project_id, changes)
        live.publish(project_id, changes)
