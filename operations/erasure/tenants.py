"""Empties every table of a deleted project or organisation. Tables are found by their columns, so none is missed."""

from datetime import timedelta

from django.apps import apps
from django.utils import timezone

from ingest.models import Batch
from operations.models import Purge
from tenants.db import maintenance
from traces import sql
from traces.models import Ledger, Trace

BATCH_ROWS = 5000
BATCH_TRACES = 200
# Requests and digests that were under way at the deletion have ended by then.
SECOND_SWEEP_AFTER = timedelta(seconds=30)


def tables_with(column: str) -> list[str]:
    options = [model._meta for model in apps.get_models() if model._meta.app_label != "tenants"]
    return [each.db_table for each in options if any(field.column == column for field in each.concrete_fields)]


def purge_some(purge: Purge) -> bool:
    """One batch. Returns whether there is more to do now."""
    with maintenance():
        if _delete_some(purge.column, purge.value):
            return True
    if purge.swept:
        purge.delete()
    else:
        Purge.objects.filter(pk=purge.pk).update(swept=True, due_at=timezone.now() + SECOND_SWEEP_AFTER)
    return False


def _delete_some(column: str, value: int) -> bool:
    if column == "project_id":
        # The inbox first, so that nothing more is digested. Taking the ledger waits for a digest under way.
        if _delete_rows(Batch._meta.db_table, column, value) or _delete_rows(Ledger._meta.db_table, column, value):
            return True
        # The largest tables are indexed by trace number alone.
        traces = Trace.objects.filter(project_id=value).values_list("id", flat=True)
        if numbers := list(traces[:BATCH_TRACES]):
            for table in tables_with("trace_number"):
                sql.run(f"DELETE FROM {table} WHERE trace_number = ANY(%s::bigint[])", [sql.array(numbers)])
            Trace.objects.filter(id__any=sql.array(numbers)).delete()
            return True
    indexed_by_trace = tables_with("trace_number")
    tables = sorted(tables_with(column), key=indexed_by_trace.__contains__)  # those are read whole, so come last
    return any(_delete_rows(table, column, value) >= BATCH_ROWS for table in tables)


def _delete_rows(table: str, column: str, value: int) -> int:
    batch = f"SELECT ctid FROM {table} WHERE {column} = %s LIMIT {BATCH_ROWS}"
    # The column again: in each other partition, a ctid names some other row.
    deleting = f"DELETE FROM {table} WHERE ctid = ANY(ARRAY({batch})) AND {column} = %s RETURNING 1"
    return len(sql.run(deleting, [value, value]))
