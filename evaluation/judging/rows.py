"""Model rows without the ORM's query builder, which would take a third of every judge's request."""

from collections.abc import Callable, Sequence
from functools import cache
from typing import Any, TypeVar

from django.db import DEFAULT_DB_ALIAS, connections
from django.db.models import Model

Row = TypeVar("Row", bound=Model)


def fetch_one(models: tuple[type[Model], ...], source: str, parameters: Sequence[Any]) -> list[Any] | None:
    """An object of each model, from the first row of `SELECT all their columns FROM source`."""
    connection = connections[DEFAULT_DB_ALIAS]
    with connection.cursor() as cursor:
        cursor.execute(f"SELECT {_columns(models)} FROM {source}", parameters)
        row = cursor.fetchone()
    if row is None:
        return None
    stored, objects = iter(row), []
    for model in models:
        values = []
        for column, converters in _converters(model):
            value = next(stored)
            for convert in converters:
                value = convert(value, column, connection)
            values.append(value)
        objects.append(model.from_db(DEFAULT_DB_ALIAS, (), values))
    return objects


def insert(row: Row) -> Row:
    """Store a new row, and give the object its id."""
    connection = connections[DEFAULT_DB_ALIAS]
    fields = [field for field in row._meta.concrete_fields if not field.primary_key]
    columns, marks = ", ".join([f'"{field.column}"' for field in fields]), ", ".join(["%s"] * len(fields))
    stored = [field.get_db_prep_save(getattr(row, field.attname), connection) for field in fields]
    with connection.cursor() as cursor:
        cursor.execute(f"INSERT INTO {row._meta.db_table} ({columns}) VALUES ({marks}) RETURNING id", stored)
        ((row.pk,),) = cursor.fetchall()
    row._state.adding, row._state.db = False, DEFAULT_DB_ALIAS
    return row


def change(row: Any, **values: Any) -> None:
    """Set these fields, on the object and in the database, and leave its other fields alone."""
    connection = connections[DEFAULT_DB_ALIAS]
    for name, value in values.items():
        setattr(row, name, value)
    fields = [row._meta.get_field(name) for name in values]
    assignments = ", ".join([f'"{field.column}" = %s' for field in fields])
    stored = [field.get_db_prep_save(getattr(row, field.attname), connection) for field in fields]
    with connection.cursor() as cursor:
        cursor.execute(f"UPDATE {row._meta.db_table} SET {assignments} WHERE id = %s", [*stored, row.pk])


@cache
def _columns(models: tuple[type[Model], ...]) -> str:
    return ", ".join(f'{m._meta.db_table}."{field.column}"' for m in models for field in m._meta.concrete_fields)


@cache
def _converters(model: type[Model]) -> list[tuple[Any, list[Callable[..., Any]]]]:
    connection = connections[DEFAULT_DB_ALIAS]
    columns = [field.get_col(model._meta.db_table) for field in model._meta.concrete_fields]
    return [(each, connection.ops.get_db_converters(each) + each.get_db_converters(connection)) for each in columns]
