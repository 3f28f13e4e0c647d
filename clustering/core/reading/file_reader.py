"""One file's records: settle its columns and spellings, then turn its chunks into batches."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

import polars as pl

from clustering.core.reading.cells import as_text, blank_rows, filled
from clustering.core.reading.fields import names
from clustering.core.reading.fields.dates import TIME
from clustering.core.reading.fields.field import Field
from clustering.core.reading.fields.identity import find_identity, read_ids, read_users
from clustering.core.reading.fields.places import find_accuracy, find_places, read_accuracy
from clustering.core.reading.fields.tags import Tags, find_tags
from clustering.core.reading.fields.times import find_times
from clustering.core.reading.known import yfcc100m_options
from clustering.core.reading.ledger import EXAMPLES_KEPT, Ledger
from clustering.core.reading.options import ReadOptions
from clustering.core.reading.problems import FileProblem, NoRows, NoTable, listed, quoted
from clustering.core.reading.tables import IRREGULAR, LINE, Chunk, Table, Wanted
from clustering.core.reading.tables.delimited import TOO_FEW
from clustering.core.reading.tables.table import RECOGNISED

SCHEMA: dict[str, Any] = {
    "file": pl.UInt16,
    "line": pl.UInt32,
    "id": pl.Int64,
    "user": pl.String,
    "time": TIME,
    "lat": pl.Float64,
    "lon": pl.Float64,
    "accuracy": pl.Int8,
    "tags": pl.List(pl.String),
}
NO_USER = "no user"
SHIFTED = "shifted fields"
EVIDENCE_PER_CHUNK = 1_500


def wanted_records(options: ReadOptions) -> Wanted:
    given = [getattr(options, f"{role}_column") for role in ("user", "tags", "time", "lat", "lon", "id")]
    keys = {names.plain(name) for name in given if name and not name.strip().isdecimal()} - {"none"}

    def score(columns: Sequence[str]) -> int:
        return names.roles_named(columns) + (len(keys & set(map(names.plain, columns))) if keys else 0)

    return Wanted(score, options.columns.split(",") if options.columns else ())


class FileReader:
    def __init__(self, table: Table, name: str, options: ReadOptions, *, survey: bool) -> None:
        """With `survey`, spellings are chosen from all rows at once; otherwise the rest confirm them as they are read."""
        self.table, self.name = table, name
        self.kind = table.kind
        self.qualify_ids = False
        sample = self._real_rows(table.sample())
        if known := yfcc100m_options(table, sample, options):
            options, self.kind = known, "YFCC100M"
        self._find_columns(sample, options)
        if known:
            self.tags = Tags(self.tags.columns, options.tag_separator, url_encoded=True)
        self.fields: list[Field] = [field for field in (self.tags, self.times, self.places) if field]
        singles = [name for name in (self.identity.user, self.identity.id, self.accuracy) if name]
        self._used = list(dict.fromkeys(singles + [name for field in self.fields for name in field.columns]))
        self._padding = [name for name in table.padding if name not in self._used and not known]
        self._numbers = self._numeric_columns(sample)
        self._surveyed = False
        self._choose_spellings(sample, survey)
        self._row_per_tag = self._has_row_per_tag(sample)

    def _real_rows(self, sample: pl.DataFrame) -> pl.DataFrame:
        if not self.table.columns or blank_rows(sample.head(1000), self.table.columns[:50]).all():
            if self.table.columns and not all(chunk.rows.is_empty() and not chunk.broken for chunk in self._peek()):
                return sample
            raise NoRows("there are no records in it, at most a header. Export it again.")
        return sample

    def _peek(self) -> Iterator[Chunk]:
        for chunk in self.table.chunks(self.table.columns):
            chunk.rows = chunk.rows.filter(~blank_rows(chunk.rows, self.table.columns))
            yield chunk

    def _find_columns(self, sample: pl.DataFrame, options: ReadOptions) -> None:
        columns = self.table.columns
        if not self.table.has_header and not options.columns and not (options.user_column and options.tags_column):
            problem = FileProblem if len(columns) > 2 else NoTable
            first = [as_text(sample[name].head(1)).first() or "" for name in columns]
            raise problem(
                f"there is no header, and the first row is {listed([str(cell) for cell in first], 12)}. Name the "
                "columns in order with --columns, such as --columns lat,lon,time,,user,tags (no name skips one)."
            )
        tags = find_tags(sample, columns, options)
        if tags is None:
            problem = FileProblem if names.roles_named(columns) >= RECOGNISED else NoTable
            raise problem(
                "no column holds tags, keywords, species or text with hashtags, so there is nothing to cluster. "
                f"If one of {listed(columns)} does, name it with --tags-column."
            )
        self.tags = tags
        self.times = find_times(sample, columns, options)
        self.places = find_places(sample, columns, options)
        self.accuracy = find_accuracy(sample, columns, options) if self.places else None
        facts = [name for field in (self.times, self.places) if field for name in field.columns]
        self.identity = find_identity(sample, columns, options, facts)

    def _numeric_columns(self, sample: pl.DataFrame) -> dict[str, pl.DataType]:
        """Columns that the parser may as well convert, since they are plain numbers so far."""
        hoped: dict[str | None, pl.DataType] = {self.identity.id: pl.Int64(), self.accuracy: pl.Int8()}
        if self.places and len(self.places.columns) == 2:
            hoped |= dict.fromkeys(self.places.columns, pl.Float64())
        return {
            name: dtype
            for name, dtype in hoped.items()
            if name and name not in (self.identity.user, *self.tags.columns) and sample[name].dtype == pl.String
            if sample[name].cast(dtype, strict=False).null_count() == sample[name].null_count()
        }

    def _choose_spellings(self, sample: pl.DataFrame, survey: bool) -> None:
        if not survey:
            for field in self.fields:
                field.observe(sample)
        if survey or not all(field.has_seen_enough() for field in self.fields):
            for field in self.fields:
                field.evidence.clear()
            for chunk in self._chunks():
                rows = chunk.rows.filter(~self._is_filler(chunk.rows))
                for field in self.fields:
                    field.observe(_spread(rows) if field.has_seen_enough() else rows)
            self._surveyed = True
        for field in self.fields:
            field.spelling = field.choose()

    def _has_row_per_tag(self, sample: pl.DataFrame) -> bool:
        """A database join repeats a record once for each of its tags."""
        if not self.identity.id or self.tags.spelling.separator != "whole" or len(self.tags.columns) > 1:
            return False
        rows = sample.select(self.identity.id, self.tags.columns[0]).drop_nulls()
        return rows.n_unique() > 1.1 * rows[self.identity.id].n_unique()

    def describe(self) -> list[str]:
        user, record = self.identity.user, self.identity.id
        return [
            f"Format: {self.kind}" + (", a row for each tag" if self._row_per_tag else ""),
            f"User: {quoted(user)}" if user else "User: none, so each record counts as a user of its own",
            self.tags.describe(),
            self.times.describe() if self.times else "Time: none (--time-column names it)",
            self.places.describe() if self.places else "Place: none (--lat-column and --lon-column name it)",
            *([f"Accuracy: {quoted(self.accuracy)}"] if self.accuracy else []),
            f"Record id: {quoted(record)}"
            + (", with user, time and place, since each file numbers its own rows" if self.qualify_ids else "")
            if record
            else "Record id: none, so repeated records are not looked for",
            *self.identity.notes,
        ]

    def batches(self, number: int) -> Iterator[tuple[pl.DataFrame, Ledger, float]]:
        """Each batch with its own ledger and the share of the file done. Refuses a mostly unreadable file at its end."""
        total, tally = Ledger(), Counter[str]()
        held = []
        for chunk in self._chunks():
            ledger = Ledger()
            batch = self._convert(chunk, number, ledger, tally)
            total.merge(ledger)
            if self._row_per_tag:
                held.append(batch)
            else:
                yield batch, ledger, chunk.progress
        self._check(total, tally)
        if held:
            rows = pl.concat(held)
            record = [pl.col("id"), pl.when(pl.col("id").is_null()).then("line").alias("alone")]
            merged = [pl.exclude("id", "tags").first(), pl.col("tags").list.explode(empty_as_null=False)]
            records = rows.group_by(record, maintain_order=True).agg(merged).select(list(SCHEMA))
            total.rows_read -= rows.height - records.height
            yield records, total, 1.0

    def _chunks(self) -> Iterator[Chunk]:
        return self.table.chunks(self._used + self._padding, self._numbers, self.tags.columns + self._padding)

    def _is_filler(self, rows: pl.DataFrame, users: pl.Series | None = None) -> pl.Series:
        """Blank rows, and the header again where files were joined."""
        first = self.identity.user or self.tags.columns[0]
        cells = as_text(rows[first]) if users is None else users
        filler = blank_rows(rows, self._used) if cells.has_nulls() else pl.repeat(False, rows.height, eager=True)
        second = self.tags.columns[0]
        if first in self.table.header and (again := (cells == self.table.header[first]).fill_null(False)).any():
            filler |= again & (as_text(rows[second]) == self.table.header.get(second, "")).fill_null(False)
        return filler

    def _convert(self, chunk: Chunk, number: int, ledger: Ledger, tally: Counter[str]) -> pl.DataFrame:
        for reason, count, examples in chunk.broken:
            ledger.rows_read += count
            ledger.drop(reason, count, [(self.name, line, text) for line, text in examples])
        rows = chunk.rows
        users = read_users(rows[self.identity.user]) if self.identity.user else None
        if (filler := self._is_filler(rows, users)).any():
            rows, users = rows.filter(~filler), None if users is None else users.filter(~filler)
        if users is None:
            users = (f"{number}:" + rows[LINE].cast(pl.String)).alias("user")
        ledger.rows_read += rows.height
        if not self._surveyed:
            for field in self.fields:
                field.observe(_spread(rows))
        values = {field: field.read(rows, chunk.plain) for field in self.fields}
        columns = {cells.name: cells for found in values.values() for cells in found.columns}
        columns |= {"user": users, "line": rows[LINE]}
        if self.accuracy:
            columns["accuracy"] = read_accuracy(rows[self.accuracy])
        if self.identity.id:
            columns["id"] = read_ids(rows[self.identity.id])

        kept = pl.repeat(True, rows.height, eager=True)
        doubts = [mask for found in values.values() for mask in found.unreadable.values()]
        for reason, mask in self._faults(rows, columns, doubts):
            ledger.drop(reason, *self._examples(rows, mask & kept, self._used))
            kept &= ~mask
        for field, found in values.items():
            for reason, mask in (found.unreadable | found.placeholders).items():
                count, examples_of = self._examples(rows, mask & kept, field.columns)
                ledger.blank(reason, count, examples_of)
                tally[f"{field.what} {reason}"] += 0 if reason in found.placeholders else count
            tally[field.what] += found.columns[0].count()

        absent = {name: pl.lit(None, dtype) for name, dtype in SCHEMA.items() if name not in columns}
        batch = pl.DataFrame(columns).with_columns(**absent | {"file": pl.lit(number, pl.UInt16)}).select(list(SCHEMA))
        if self.qualify_ids:
            whole = pl.struct("id", "user", "time", "lat", "lon").hash().reinterpret(signed=True)
            batch = batch.with_columns(id=pl.when(pl.col("id").is_not_null()).then(whole))
        return batch if kept.all() else batch.filter(kept)

    def _faults(
        self, rows: pl.DataFrame, columns: dict[str, pl.Series], doubts: list[pl.Series]
    ) -> Iterator[tuple[str, pl.Series]]:
        if self._padding:
            is_address = as_text(rows[self.tags.columns[0]]).str.contains(r"^https?://\S+$").fill_null(False)
            yield SHIFTED, ~blank_rows(rows, self._padding) | is_address
        if IRREGULAR in rows.columns:
            # A short row may only have left off its empty end. If a value is out of place, it lost a field before that.
            if self.accuracy:
                doubts = [*doubts, columns["accuracy"].is_null() & filled(rows[self.accuracy])]
            for doubt in doubts:
                yield TOO_FEW, rows[IRREGULAR] & doubt
        if columns["user"].has_nulls():
            yield NO_USER, columns["user"].is_null()

    def _examples(
        self, rows: pl.DataFrame, mask: pl.Series, columns: list[str]
    ) -> tuple[int, list[tuple[str, int, str]]]:
        found = mask.arg_true()
        if found.is_empty():
            return 0, []
        shown = rows[found.head(EXAMPLES_KEPT)]
        cells = zip(
            *(as_text(shown[name]).fill_null("") for name in self.table.columns if name in columns), strict=True
        )
        return len(found), [(self.name, line, ", ".join(row)) for line, row in zip(shown[LINE], cells, strict=True)]

    def _check(self, ledger: Ledger, tally: Counter[str]) -> None:
        lost = sum(ledger.dropped.values())
        if lost > ledger.rows_read / 2:
            reason = max(ledger.dropped, key=lambda reason: ledger.dropped[reason])
            _, line, text = ledger.examples[reason][0]
            cure = (
                "Name the right column with --user-column, or 'none' to count each record as a user of its own."
                if reason == NO_USER
                else "Check --separator, and that cells which hold the separator are in quotes."
            )
            raise FileProblem(
                f"{lost:,} of {ledger.rows_read:,} rows cannot be read, most for this reason: {reason}, "
                f"as in {quoted(text)}. {cure}",
                line,
            )
        for field in self.fields:
            if field.choose() != field.spelling:
                raise FileProblem(
                    f"its {field.what} are written one way in the first rows and another way later. "
                    f"Choose with {field.flag}, or split the file where they change."
                )
            reasons = {reason: tally[f"{field.what} {reason}"] for reason in ledger.blanked}
            if (unreadable := sum(reasons.values())) > tally[field.what]:
                _, line, text = ledger.examples[max(reasons, key=lambda reason: reasons[reason])][0]
                raise FileProblem(
                    f"{unreadable:,} of {unreadable + tally[field.what]:,} {field.what} in {listed(field.columns)} "
                    f"cannot be used, such as {quoted(text)}. {field.cure}",
                    line,
                )


def _spread(rows: pl.DataFrame) -> pl.DataFrame:
    return rows.gather_every(max(rows.height // EVIDENCE_PER_CHUNK, 1))
