"""Django's own backend, except that it remembers the statements whose placeholders it has rewritten."""

from functools import lru_cache
from typing import Any

from django.db.backends.sqlite3 import base

LONGEST_REMEMBERED = 10_000  # characters


class Cursor(base.SQLiteCursorWrapper):
    def convert_query(self, query: str, *, param_names: Any = None) -> str:
        if param_names is None and len(query) <= LONGEST_REMEMBERED:
            return _converted(query)
        return super().convert_query(query, param_names=param_names)


@lru_cache(maxsize=512)
def _converted(query: str) -> str:
    """Rewriting takes a twentieth of a judge's request, and the same few statements come again and again."""
    return base.FORMAT_QMARK_REGEX.sub("?", query).replace("%%", "%")


class DatabaseWrapper(base.DatabaseWrapper):
    def create_cursor(self, name: str | None = None) -> Cursor:
        return self.connection.cursor(factory=Cursor)
