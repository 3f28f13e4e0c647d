"""Nested records, from JSON or XML, as flat columns with dotted names."""

import json
from collections.abc import Iterable, Mapping, Sequence
from itertools import islice
from typing import Any

import polars as pl

from clustering.core.reading import limits

# Where an object in a list keeps its text, best first. Instagram's is in an object again, under "node".
TEXT_KEYS = (
    "text",
    "tag",
    "_content",
    "name",
    "Name",
    "raw",
    "label",
    "title",
    "hashtagName",
    "value",
    "description",
    "node",
)
DEEPEST = 6


def flatten(record: Mapping[str, Any], prefix: tuple[str, ...] = ()) -> dict[tuple[str, ...], Any]:
    leaves: dict[tuple[str, ...], Any] = {}
    for key, value in record.items():
        if isinstance(value, dict) and len(prefix) < DEEPEST:
            leaves.update(flatten(value, (*prefix, key)))
        else:
            leaves[*prefix, key] = value
    return leaves


def names_in(records: Iterable[Any]) -> list[str]:
    paths = dict.fromkeys(path for record in records if isinstance(record, dict) for path in flatten(record))
    return [".".join(path) for path in paths][: limits.COLUMNS]


def leaf_examples(records: Iterable[Mapping[str, Any]]) -> dict[tuple[str, ...], list[Any]]:
    """Each key's values in these records. A key that holds only objects and nulls gives way to their keys."""
    examples: dict[tuple[str, ...], list[Any]] = {}
    for record in records:
        for path, value in flatten(record).items():
            values = examples.setdefault(path, [])
            if value is not None:
                values.append(value)
    outer = {path[:length] for path in examples for length in range(1, len(path))}
    leaves = ((path, values) for path, values in examples.items() if values or path not in outer)
    return dict(islice(leaves, limits.COLUMNS))


def value_at(record: Any, path: tuple[str, ...]) -> Any:
    for key in path:
        record = record.get(key) if isinstance(record, dict) else None
    return record


def text_key(item: Mapping[str, Any]) -> str | None:
    return next((key for key in TEXT_KEYS if key in item), None)


def to_series(name: str, values: Sequence[Any]) -> pl.Series:
    """Text, or lists of text if every value is a list."""
    kinds = set(map(type, values)) - {type(None)}
    if kinds <= {str}:
        return pl.Series(name, values, pl.String)
    if kinds == {list}:
        return pl.Series(name, [None if v is None else list(map(_item, v)) for v in values], pl.List(pl.String))
    return pl.Series(name, [_text(list(map(_item, v)) if isinstance(v, list) else v) for v in values], pl.String)


def _item(item: Any) -> str | None:
    while isinstance(item, dict):
        item = item.get(text_key(item))
    if isinstance(item, list):  # a tag and its weight
        item = next((each for each in item if isinstance(each, str)), item)
    return _text(item)


def _text(value: Any) -> str | None:
    return value if value is None or isinstance(value, str) else json.dumps(value, ensure_ascii=False)
