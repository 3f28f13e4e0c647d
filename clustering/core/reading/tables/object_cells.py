"""Cells that hold whole objects, as pandas saves an API's answers: their keys become columns, as in JSON."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import islice
from typing import Any

import msgspec
import polars as pl

from clustering.core.reading import limits
from clustering.core.reading.cells import filled
from clustering.core.reading.ledger import EXAMPLES_KEPT
from clustering.core.reading.tables.nested import flatten, leaf_examples, to_series, value_at
from clustering.core.reading.tables.table import LINE, Chunk, Table, column_names

BROKEN_OBJECT = "a cell's object is cut off or garbled"
OBJECT = r"""^\s*\{\s*u?['"][^'"]+['"]\s*:"""

Keys = tuple[str, ...]

_ESCAPES = {"\\\\": r"\u005c", r"\'": r"\u0027", r"\"": r"\u0022", r"\x": r"\u00", r"\U": r"\u005cU"}
_INSIDE = """'[^']*'|"[^"]*"|[^()'"]"""
_CALL = rf"(?:[A-Za-z_][A-Za-z0-9_.]*)?\((?:{_INSIDE}|\((?:{_INSIDE})*\))*\)"  # datetime.datetime(...), or a tuple
_NOT_JSON = rf"""[ub]?(?:'([^']*)'|"([^"]*)")|({_CALL}|<[^<>]*>|True|False)|None|nan|NaN|-?inf|-?Infinity"""


class WithObjectsOpened(Table):
    def __init__(self, table: Table, sample: pl.DataFrame, leaves: Mapping[str, list[Keys]]) -> None:
        self._table, self._sample = table, sample
        self.kind, self.unit, self.header, self.padding = table.kind, table.unit, table.header, table.padding
        # An object's first key takes its column's place, so that flags can still count columns in the file.
        origins = [(name, leaves.get(name, [()])[0]) for name in table.columns]
        further = ((name, path) for name, paths in leaves.items() for path in paths[1:])
        origins += islice(further, limits.COLUMNS - len(origins))
        self.columns = column_names([".".join((name, *path)) for name, path in origins], len(origins))
        self._origins = dict(zip(self.columns, origins, strict=True))

    def sample(self) -> pl.DataFrame:
        return self._opened(self._sample, self.columns)[0]

    def chunks(
        self, columns: Sequence[str], numbers: Mapping[str, pl.DataType] = {}, optional: Collection[str] = ()
    ) -> Iterator[Chunk]:
        holders = list(dict.fromkeys(self._origins[name][0] for name in columns))
        needed = {self._origins[name][0] for name in columns if name not in optional}
        numbers = {self._origins[name][0]: dtype for name, dtype in numbers.items() if not self._origins[name][1]}
        for chunk in self._table.chunks(holders, numbers, set(holders) - needed):
            rows, broken = self._opened(chunk.rows, columns)
            if broken:
                examples = [(rows[LINE][row], broken[row]) for row in sorted(broken)[:EXAMPLES_KEPT]]
                chunk.broken.append((BROKEN_OBJECT, len(broken), examples))
                rows = rows.filter(~pl.int_range(pl.len()).is_in(list(broken)))
            yield Chunk(rows, chunk.progress, chunk.broken)

    def release(self) -> None:
        self._table.release()

    def _opened(self, rows: pl.DataFrame, columns: Sequence[str]) -> tuple[pl.DataFrame, dict[int, str]]:
        """These columns, and by row number the cells that begin as objects but are none."""
        origins = {name: self._origins[name] for name in columns}
        opened = {name: rows[holder] for name, (holder, path) in origins.items() if not path}
        broken = {}
        for holder in dict.fromkeys(holder for holder, path in origins.values() if path):
            cells = rows[holder].cast(pl.String)
            values: dict[str, list[Any]] = {name: [] for name in columns if origins[name][0] == holder}
            for row, (cell, found) in enumerate(zip(cells, _objects(cells), strict=True)):
                if found is None and cell and cell.lstrip().startswith("{"):
                    broken[row] = cell
                for name, column in values.items():
                    column.append(cell if found is None else value_at(found, origins[name][1]))
            opened |= {name: to_series(name, column) for name, column in values.items()}
        return rows.select(pl.exclude(self._table.columns), **opened), broken


def open_objects(table: Table, sample: pl.DataFrame, but: Collection[str]) -> Table:
    """The table itself, if no column of its sample holds objects."""
    texts = [name for name in table.columns if sample[name].dtype == pl.String and name not in but]
    leaves = {name: found for name in texts if table.has_header and (found := _leaves(sample[name].drop_nulls()))}
    return WithObjectsOpened(table, sample, leaves) if leaves else table


def _leaves(cells: pl.Series) -> list[Keys]:
    """Empty unless the cells hold objects that are alike. Counts by word are not: each has other keys."""
    if not cells.str.starts_with("{").any():
        return []
    cells = cells.filter(filled(cells))
    if cells.str.contains(OBJECT).sum() <= len(cells) / 2:
        return []
    objects = list(filter(None, _objects(cells)))
    leaves = list(leaf_examples(objects))
    return leaves if len(leaves) <= 4 * max((len(flatten(each)) for each in objects), default=0) else []


def _objects(cells: pl.Series) -> Iterator[dict[str, Any] | None]:
    for text in _as_json(cells):
        found = None
        with suppress(msgspec.DecodeError, RecursionError):
            found = msgspec.json.decode(text or "", type=dict)
        yield found


def _as_json(cells: pl.Series) -> pl.Series:
    """Python's spelling as JSON's. `ast.literal_eval` is far slower, and refuses an object that holds a datetime."""
    marked = cells.str.replace_many(_ESCAPES).str.replace_all(_NOT_JSON, "\x01${1}${2}${3}\x01")
    return marked.str.replace_many({": \x01\x01": ":null", "\x01": '"', '"': r"\""}, leftmost=True)
