"""Which of a table's columns hold which field of a record."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

import polars as pl

from clustering.core.reading.cells import as_text
from clustering.core.reading.fields import meanings, names
from clustering.core.reading.fields.field import Field
from clustering.core.reading.fields.identity import Identity, find_identity
from clustering.core.reading.fields.places import FLICKR_ID, PlaceField, find_accuracy, find_places
from clustering.core.reading.fields.tags import Tags, find_tags
from clustering.core.reading.fields.times import Times, find_times
from clustering.core.reading.options import ReadOptions
from clustering.core.reading.problems import FileProblem, NoTable, listed, quoted
from clustering.core.reading.tables import Asked, Table, Wanted
from clustering.core.reading.tables.object_cells import open_objects
from clustering.core.reading.tables.table import RECOGNISED

# YFCC100M has no header. Its longer form adds a line number before the photo's id and a hash after it.
YFCC100M = {
    23: {"id": 1, "user": 2, "time": 4, "tags": 9, "lon": 11, "lat": 12, "accuracy": 13},
    25: {"id": 2, "user": 4, "time": 6, "tags": 11, "lon": 13, "lat": 14, "accuracy": 15},
}


@dataclass(frozen=True)
class Layout:
    kind: str
    identity: Identity
    tags: Tags
    times: Times | None
    places: PlaceField | None
    accuracy: str | None
    metres: list[str]  # by how much a place is uncertain
    caveats: dict[str, dict[str, str]]  # for each reason not to trust a row, the columns and cells that give it
    padding: list[str]

    @cached_property
    def fields(self) -> list[Field]:
        return [field for field in (self.tags, self.times, self.places) if field]

    @cached_property
    def columns(self) -> list[str]:
        singles = [name for name in (self.identity.user, self.identity.id, self.accuracy) if name]
        return list(dict.fromkeys(singles + [name for field in self.fields for name in field.columns]))

    @property
    def moves_hours(self) -> bool:
        return bool(self.places and self.times and self.times.is_utc)

    def asked(self, sample: pl.DataFrame) -> Asked:
        """The parser may as well convert columns that are plain numbers so far."""
        hoped: dict[str | None, pl.DataType] = {self.identity.id: pl.Int64(), self.accuracy: pl.Int8()}
        if self.places and len(self.places.axes) == 2:
            hoped |= dict.fromkeys(self.places.axes, pl.Float64())
        numbers = {
            name: dtype
            for name, dtype in hoped.items()
            if name and name not in (self.identity.user, *self.tags.columns) and sample[name].dtype != pl.List
            if sample[name].cast(dtype, strict=False).null_count() == sample[name].null_count()
        }
        further = {*self.metres, *self.padding}.union(*self.caveats.values()) - {*self.columns}
        return Asked([*self.columns, *sorted(further)], numbers, {*self.tags.columns, *further})

    def describe(self) -> list[str]:
        user, record = self.identity.user, self.identity.id
        return [
            f"Format: {self.kind}",
            f"User: {quoted(user)}" if user else "User: none, so each record counts as a user of its own",
            self.tags.describe(),
            self.times.describe() if self.times else "Time: none (--time-column names it)",
            *["Hour and weekday: moved from UTC to those of the record's longitude"] * self.moves_hours,
            self.places.describe() if self.places else "Place: none (--lat-column and --lon-column name it)",
            *([f"Accuracy: {quoted(self.accuracy)} (Flickr's scale)"] if self.accuracy else []),
            *(f"Uncertainty: {quoted(name)} (metres; beyond a cell, a place is not used)" for name in self.metres),
            *(f"{reason.capitalize()}: as told by {listed([*said])}" for reason, said in self.caveats.items()),
            f"Record id: {quoted(record)}" if record else "Record id: none, so repeated records are not looked for",
            *self.identity.notes,
        ]


def wanted_records(options: ReadOptions) -> Wanted:
    given = [getattr(options, f"{role}_column") for role in ("user", "tags", "time", "lat", "lon", "id")]
    keys = {names.plain(name) for name in given if name and not name.strip().isdecimal()} - {"none"}

    def score(columns: Sequence[str]) -> int:
        return names.roles_named(columns) + (len(keys & set(map(names.plain, columns))) if keys else 0)

    return Wanted(score, options.columns.split(",") if options.columns else ())


def record_table(table: Table, options: ReadOptions) -> tuple[Table, pl.DataFrame]:
    """The table with the objects in its cells opened, and its sample. Tags, which may be keys, stay as they are."""
    sample, tags = table.sample(), names.matching(table.columns, names.TAGS)
    with suppress(FileProblem):  # the flag may name a key of an object
        tags += names.named_columns(table.columns, options.tags_column, "--tags-column") or []
    opened = open_objects(table, sample, but=tags)
    return opened, sample if opened is table else opened.sample()


def find_layout(table: Table, sample: pl.DataFrame, options: ReadOptions) -> Layout:
    columns = table.columns
    yfcc = {} if options.columns else _yfcc100m_columns(table, sample)
    if is_yfcc := bool(yfcc):
        known = {f"{role}_column": str(number) for role, number in yfcc.items()}
        options = options.model_copy(
            update={**known, "tag_separator": "comma", **options.model_dump(exclude_defaults=True)}
        )
    if not table.has_header and not options.columns and not (options.user_column and options.tags_column):
        first = [str(as_text(sample[name].head(1)).first() or "") for name in columns]
        raise (FileProblem if len(columns) > 2 and not table.kind.startswith("space") else NoTable)(
            f"there is no header, and the first row is {listed(first, 12)}. Name the columns in order with "
            "--columns, such as --columns lat,lon,time,,user,tags (no name skips a column)."
        )
    tags = find_tags(sample, columns, options, url_encoded=is_yfcc)
    if tags is None:
        raise (FileProblem if names.roles_named(columns) >= RECOGNISED else NoTable)(
            "no column holds tags, keywords, species or text with hashtags, so there is nothing to cluster. "
            f"If one of {listed(columns)} does, name it with --tags-column."
        )
    times, places = find_times(sample, columns, options), find_places(sample, columns, options)
    facts = [name for field in (times, places) if field for name in field.columns]
    identity = find_identity(sample, columns, options, facts)
    accuracy, metres = find_accuracy(sample, places.axes[0], options) if places else (None, [])
    doubted = places if options.accuracy_column != "none" else None
    fields = {meanings.ABSENT: tags, meanings.INEXACT: times, meanings.OBSCURED: doubted}
    said = {reason: meanings.saying(reason, columns, field.columns[0]) for reason, field in fields.items() if field}
    caveats = {reason: found for reason, found in said.items() if found}
    used = {identity.user, identity.id, accuracy, *tags.columns, *facts}
    padding = [] if is_yfcc else [name for name in table.padding if name not in used]
    kind = "YFCC100M" if is_yfcc else table.kind
    return Layout(kind, identity, tags, times, places, accuracy, metres, caveats, padding)


def _yfcc100m_columns(table: Table, sample: pl.DataFrame) -> dict[str, int]:
    width = len(table.columns)
    known = YFCC100M.get(width) or YFCC100M.get(width - 1)  # a tab may end each line
    if table.has_header or not known:
        return {}
    users = as_text(sample[table.columns[known["user"] - 1]])
    return known if users.str.contains(FLICKR_ID).sum() > sample.height / 2 else {}
