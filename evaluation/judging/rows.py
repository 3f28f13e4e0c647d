"""Model rows without the ORM's query builder, which would take a third of every judge's request."""

from collections.abc import Callable, Sequence
from functools import cache
from typing import Any, NamedTuple, TypeVar

from django.db import DEFAULT_DB_ALIAS, connections
from django.db.models import Field, Model
from django.db.models.base import ModelState

Row = TypeVar("Row", bound=Model)


def execute(sql: str, parameters: Sequence[Any]) -> None:
    with connections[DEFAULT_DB_ALIAS].cursor() as cursor:
        cursor.execute(sql, parameters)


def fetch(sql: str, parameters: Sequence[Any]) -> list[tuple]:
    with connections[DEFAULT_DB_ALIAS].cursor() as cursor:
        cursor.execute(sql, parameters)
        return cursor.fetchall()


def marks(count: int) -> str:
    return ", ".join(["%s"] * count)


def fetch_one(models: tuple[type[Model], ...], source: str, parameters: Sequence[Any]) -> list[Any] | None:
    """An object of each model, from the only row of `SELECT all their columns FROM source`."""
    rows = fetch(f"SELECT {_columns(models)} FROM {source}", parameters)
    if not rows:
        return None
    connection, stored, objects = connections[DEFAULT_DB_ALIAS], iter(rows[0]), []
    for model in models:
        names, conversions = _reading(model)
        values = dict(zip(names, stored, strict=False))
        for name, column, convert in conversions:
            values[name] = convert(values[name], column, connection)
        # As unpickling makes an object: its constructor would check and signal for each field.
        row = model.__new__(model)
        row.__dict__, row._state = values, ModelState()
        objects.append(_stored(row))
    return objects


def insert(row: Row) -> Row:
    """Store a new row, and give the object its id."""
    fields, sql = _inserting(type(row))
    ((row.pk,),) = fetch(sql, _values(row, fields))
    return _stored(row)


def change(row: Any, **values: Any) -> None:
    """Set these fields, on the object and in the database, and leave its other fields alone."""
    for name, value in values.items():
        setattr(row, name, value)
    fields, sql = _changing(row._meta.model, tuple(values))
    execute(sql, [*_values(row, fields), row.pk])


def _stored(row: Row) -> Row:
    row._state.adding, row._state.db = False, DEFAULT_DB_ALIAS
    return row


def _values(row: Model, fields: Sequence[Field]) -> list[Any]:
    connection = connections[DEFAULT_DB_ALIAS]
    return [field.get_db_prep_save(getattr(row, field.attname), connection) for field in fields]


class _Conversion(NamedTuple):
    name: str
    column: Any
    convert: Callable[..., Any]


@cache
def _columns(models: tuple[type[Model], ...]) -> str:
    return ", ".join(f'{m._meta.db_table}."{field.column}"' for m in models for field in m._meta.concrete_fields)


@cache
def _reading(model: type[Model]) -> tuple[list[str], list[_Conversion]]:
    connection = connections[DEFAULT_DB_ALIAS]
    columns = {field.attname: field.get_col(model._meta.db_table) for field in model._meta.concrete_fields}
    return list(columns), [
        _Conversion(name, column, convert)
        for name, column in columns.items()
        for convert in connection.ops.get_db_converters(column) + column.get_db_converters(connection)
    ]


@cache
def _inserting(model: type[Model]) -> tuple[list[Field], str]:
    fields = [field for field in model._meta.concrete_fields if not field.primary_key]
    columns = ", ".join(f'"{field.column}"' for field in fields)
    return fields, f"INSERT INTO {model._meta.db_table} ({columns}) VALUES ({marks(len(fields))}) RETURNING id"


@cache
def _changing(model: type[Model], names: tuple[str, ...]) -> tuple[list[Any], str]:
    fields: list[Any] = [model._meta.get_field(name) for name in names]
    assignments = ", ".join(f'"{field.column}" = %s' for field in fields)
    return fields, f"UPDATE {model._meta.db_table} SET {assignments} WHERE id = %s"
