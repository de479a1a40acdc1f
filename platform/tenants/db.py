"""Row-level security: the second wall, for a query that forgets its project filter."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager

from django.db import connections, transaction
from django.db.backends.base.schema import BaseDatabaseSchemaEditor
from django.db.migrations.operations.base import Operation
from django.db.migrations.state import ProjectState

# Each subquery runs once for a statement, where a bare current_setting() would run for every row.
_SETTING = "current_setting('wakeline.tenant', true)"
CURRENT_PROJECT = f"(SELECT nullif(nullif({_SETTING}, ''), 'all')::integer)"
IN_MAINTENANCE = f"(SELECT {_SETTING} = 'all')"
OWN_ROWS = f"project_id = {CURRENT_PROJECT} OR {IN_MAINTENANCE}"
# For tables where a row with no project belongs to every project of its organisation.
OWN_AND_SHARED_ROWS = (
    f"{OWN_ROWS} OR project_id IS NULL AND "
    f"organisation_id = (SELECT p.organisation_id FROM tenants_project p WHERE p.id = {CURRENT_PROJECT})"
)


def tenant(project_id: int) -> AbstractContextManager[None]:
    """A transaction that sees one project's rows. Inside one for the same project, it does nothing."""
    return _seeing(str(int(project_id)))


def maintenance() -> AbstractContextManager[None]:
    """A transaction that sees every project's rows, for sweeps, migrations and backups."""
    return _seeing("all")


@contextmanager
def _seeing(scope: str) -> Iterator[None]:
    connection = connections["default"]
    state = vars(connection)
    outer = state.get("tenant_scope", "")
    if scope == outer:
        yield
        return
    nested = connection.in_atomic_block
    with transaction.atomic():
        _set(scope)
        state["tenant_scope"] = scope
        try:
            yield
        finally:
            state["tenant_scope"] = outer
        # A rollback restores the setting by itself, but releasing a savepoint does not.
        if nested and not connection.needs_rollback:
            _set(outer)


def _set(scope: str) -> None:
    # LOCAL ends with the transaction, so a pooled connection never carries it to its next user.
    with connections["default"].cursor() as cursor:
        cursor.execute(f"SET LOCAL wakeline.tenant = '{scope}'")


class ProtectRows(Operation):
    """Forces row security on a model's table, for the table's owner too."""

    def __init__(self, model_name: str, shared: bool = False) -> None:
        self.model_name = model_name
        self.shared = shared

    def describe(self) -> str:
        return f"Force row security on {self.model_name}"

    def state_forwards(self, app_label: str, state: ProjectState) -> None:
        """A policy is no part of Django's picture of a model."""

    def database_forwards(
        self, app_label: str, schema_editor: BaseDatabaseSchemaEditor, from_state: ProjectState, to_state: ProjectState
    ) -> None:
        table = to_state.apps.get_model(app_label, self.model_name)._meta.db_table
        schema_editor.execute(f'ALTER TABLE "{table}" ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY')
        schema_editor.execute(
            f'CREATE POLICY tenant ON "{table}" USING ({OWN_AND_SHARED_ROWS if self.shared else OWN_ROWS})'
        )

    def database_backwards(
        self, app_label: str, schema_editor: BaseDatabaseSchemaEditor, from_state: ProjectState, to_state: ProjectState
    ) -> None:
        table = from_state.apps.get_model(app_label, self.model_name)._meta.db_table
        schema_editor.execute(f'DROP POLICY tenant ON "{table}"')
        schema_editor.execute(f'ALTER TABLE "{table}" DISABLE ROW LEVEL SECURITY, NO FORCE ROW LEVEL SECURITY')
