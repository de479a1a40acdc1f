"""Statements that move many rows at once, where the ORM's cost for each row would dominate."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from typing import Any

import msgspec
import psycopg
from django.core.exceptions import EmptyResultSet
from django.db import DEFAULT_DB_ALIAS, connection, models
from django.db.models.base import ModelState

Fields = Mapping[str, Any] | msgspec.Struct


def run(statement: str, parameters: Sequence[Any] | Mapping[str, Any] = ()) -> list[tuple[Any, ...]]:
    """With parameters bound by the server and results in binary, so that packed bodies are never escaped."""
    connection.ensure_connection()
    with connection.wrap_database_errors, psycopg.Cursor(connection.connection) as cursor:
        cursor.execute(statement.encode(), parameters, binary=True)
        return cursor.fetchall() if cursor.rownumber is not None else []


def fetch[Row: models.Model](queryset: models.QuerySet[Row]) -> list[Row]:
    """`list(queryset)` in a third of the time, for a plain query on a table whose values need no converting."""
    model = queryset.model
    names = [field.attname for field in model._meta.concrete_fields]
    try:
        statement, parameters = queryset.values_list(names[0]).query.sql_with_params()
    except EmptyResultSet:
        return []
    others = "".join(f', {model._meta.db_table}."{name}"' for name in names[1:])
    found = run(statement.replace(" FROM ", f"{others} FROM ", 1), parameters)
    return [instance(model, dict(zip(names, row, strict=True))) for row in found]


def instance[Row: models.Model](model: type[Row], values: dict[str, Any]) -> Row:
    """Of every column's value, without the ORM's signals and its work for each field."""
    made = model.__new__(model)
    made.__dict__ = values
    made._state = ModelState()
    made._state.adding, made._state.db = False, DEFAULT_DB_ALIAS
    return made


def array(values: Iterable[object]) -> str:
    """An array literal of numbers or ids."""
    return f"{{{msgspec.json.encode(list(values))[1:-1].decode()}}}"


def rows(values: Sequence[Fields]) -> str:
    """For `json_to_recordset`: one parameter for all rows is far cheaper than one for each value."""
    return msgspec.json.encode(values).decode()


def insert(model: type[models.Model], project_id: int, values: Sequence[Fields], tail: str = "") -> list[Any]:
    """Inserts a project's rows; a column that a row leaves out is null. `tail` is ON CONFLICT or RETURNING."""
    return run(f"{_insert(model)} {tail}", [project_id, rows(values)]) if values else []


def insert_packed(model: type[models.Model], project_id: int, values: Sequence[Sequence[Any]], tail: str = "") -> None:
    """For few rows with large values, which JSON would swell. Each row has all columns, in the model's order."""
    if values:
        types = columns(model)
        arrays = ", ".join(f"%b::{kind}[]" if kind == "bytea" else f"%s::{kind}[]" for kind in types.values())
        given = zip(types.values(), zip(*values, strict=True), strict=True)
        run(
            f"INSERT INTO {model._meta.db_table} (project_id, {', '.join(types)}) "
            f"SELECT %s, * FROM unnest({arrays}) {tail}",
            [project_id, *(list(column) if kind == "bytea" else array(column) for kind, column in given)],
        )


@cache
def columns(model: type[models.Model]) -> dict[str, str]:
    """The types of the columns that a writer gives."""
    return {
        str(field.column): field.cast_db_type(connection) or ""
        for field in model._meta.concrete_fields
        if field.column != "project_id" and field is not model._meta.auto_field
    }


@cache
def _insert(model: type[models.Model]) -> str:
    types = columns(model)
    names = ", ".join(f'"{name}"' for name in types)
    chosen = ", ".join(
        f"decode(\"{name}\", 'base64')" if kind == "bytea" else f'"{name}"' for name, kind in types.items()
    )
    declared = ", ".join(f'"{name}" {"text" if kind == "bytea" else kind}' for name, kind in types.items())
    return (
        f"INSERT INTO {model._meta.db_table} AS held (project_id, {names}) "
        f"SELECT %s, {chosen} FROM json_to_recordset(%s::json) AS given({declared})"
    )


@cache
def replacing(model: type[models.Model], *key: str) -> str:
    """The tail of an insert that overwrites the row with the same key."""
    changes = ", ".join(f'"{name}" = excluded."{name}"' for name in columns(model) if name not in key)
    return f"ON CONFLICT ({', '.join(key)}) DO UPDATE SET {changes}"


@models.UUIDField.register_lookup
@models.BigIntegerField.register_lookup
class AnyOf(models.Lookup):  # type: ignore[type-arg]
    """`field__any=array(values)`: like `__in`, without the ORM's work for each value."""

    lookup_name = "any"
    prepare_rhs = False

    def as_sql(self, compiler: Any, connection: Any) -> tuple[str, Any]:
        column, parameters = self.process_lhs(compiler, connection)
        return f"{column} = ANY(%s::{self.lhs.output_field.cast_db_type(connection)}[])", [*parameters, self.rhs]
