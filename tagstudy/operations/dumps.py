"""A database as plain rows, which any supported database and any later release can take in."""

import ast
import base64
import json
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any

from django.core.management.color import no_style
from django.db import connection
from django.db.models import BinaryField

from tagstudy.operations.schema import Table

ROWS_AT_ONCE = 5000


def dump(table: Table) -> Iterator[str]:
    """JSON lines: the columns' names, then each row. Times and decimals are text, so they stay exact."""
    names = [field.attname for field in table._meta.concrete_fields]
    yield json.dumps(names) + "\n"
    encode = json.JSONEncoder(default=_as_text).encode
    for row in table._base_manager.order_by("pk").values_list(*names).iterator(ROWS_AT_ONCE):
        yield encode(row) + "\n"


def _as_text(value: object) -> str:
    return base64.b64encode(value).decode() if isinstance(value, bytes | memoryview) else str(value)


def _from_json(field: Any, value: Any) -> Any:
    if isinstance(field, BinaryField) and value and value.startswith(("b'", 'b"')):  # as release 0.2.0 wrote bytes
        return ast.literal_eval(value)
    return field.to_python(value)


def clear(tables: Iterable[Table]) -> None:
    connection.ops.execute_sql_flush(connection.ops.sql_flush(no_style(), [table._meta.db_table for table in tables]))


def load(table: Table, lines: Iterable[bytes]) -> None:
    """Insert what `dump` wrote. Plain SQL, since the ORM would stamp new times on the rows."""
    rows = map(json.loads, lines)
    by_name: dict[str, Any] = {field.attname: field for field in table._meta.concrete_fields}
    fields = [by_name[name] for name in next(rows)]
    quote = connection.ops.quote_name
    columns, slots = ", ".join(quote(field.column) for field in fields), ", ".join(["%s"] * len(fields))
    with connection.cursor() as cursor:
        while some := list(islice(rows, ROWS_AT_ONCE)):
            values = [
                [
                    field.get_db_prep_save(_from_json(field, value), cursor.db)
                    for field, value in zip(fields, row, strict=True)
                ]
                for row in some
            ]
            cursor.executemany(f"INSERT INTO {quote(table._meta.db_table)} ({columns}) VALUES ({slots})", values)
        for statement in connection.ops.sequence_reset_sql(no_style(), [table]):
            cursor.execute(statement)
