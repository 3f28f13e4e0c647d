"""One file's records: settle its spellings, turn its chunks into batches, and refuse it if little is left."""

import math
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import closing, suppress
from itertools import chain
from typing import Any

import polars as pl

from clustering.core.reading.cells import TOTALS, as_text, filled
from clustering.core.reading.fields.dates import TIME
from clustering.core.reading.fields.identity import read_ids, read_users
from clustering.core.reading.fields.meanings import ABSENT, INEXACT, OBSCURED, says_so
from clustering.core.reading.fields.names import column_called
from clustering.core.reading.fields.places import read_accuracy, read_metres
from clustering.core.reading.findings import Seen
from clustering.core.reading.layout import find_layout, record_table
from clustering.core.reading.ledger import EXAMPLES_KEPT, Ledger
from clustering.core.reading.options import ReadOptions
from clustering.core.reading.problems import FileProblem, NoTable, listed, quoted
from clustering.core.reading.sources import WHOLE_FILE, Span
from clustering.core.reading.tables import IRREGULAR, LINE, Asked, Chunk, Table
from clustering.core.reading.tables.delimited import TOO_FEW
from clustering.core.reading.tables.json_rows import NOT_A_RECORD
from clustering.core.reading.tables.object_cells import BROKEN_OBJECT
from tagstudy.common.threads import ahead

SCHEMA: dict[str, Any] = {
    "file": pl.UInt16,
    "line": pl.UInt32,
    "id": pl.Int64,
    "user": pl.String,
    "time": TIME,
    "days_ahead": pl.Int8,  # from a UTC date to the local one, which gives the weekday
    "lat": pl.Float64,
    "lon": pl.Float64,
    "accuracy": pl.Int8,
    "metres": pl.Float32,  # the place's uncertainty: infinite if it is obscured
    "tags": pl.List(pl.String),
}
NO_USER = "no user"
SHIFTED = "shifted fields"
USED = "used"
FILE = "file"  # serves as a column where a file has none of that name
EVIDENCE_PER_CHUNK = 1_000
CHUNKS_OBSERVED_TOGETHER = 16


def further_column(name: str) -> str:
    """What a batch calls a column that was asked for besides the record's own."""
    return f"further {name} "  # Polars takes a name that ends in $ for a pattern


class FileReader:
    def __init__(self, table: Table, name: str, options: ReadOptions, *, survey: bool) -> None:
        """With `survey`, all rows choose the spellings. Otherwise the first rows do, and the rest must confirm them."""
        table, sample = record_table(table, options)
        self.table, self.name, self.seen = table, name, Seen()
        chunks = chain([Chunk(sample.head(100), 0)], table.chunks(Asked(table.columns)))
        if not any(
            chunk.broken or any(as_text(chunk.rows[name]).count() for name in table.columns) for chunk in chunks
        ):
            raise NoTable("there are no records in it, at most a header. Export it again.")
        self.layout = find_layout(table, sample, options)
        self._asked = self.layout.asked(sample)
        self._telling_column = self.layout.identity.user or self.layout.tags.columns[0]
        self._surveyed = self._gather_evidence(sample, survey)
        for field in self.layout.fields:
            field.settle()

    def columns_called(self, further: Mapping[str, str]) -> dict[str, str | None]:
        """The table's column for each name, or None for the file's name."""
        found = {name: column_called(self.table.columns, name) for name in further}
        for name, flag in further.items():
            if found[name] is None and name.lower() != FILE:
                columns = listed(self.table.columns)
                raise FileProblem(f"there is no column {quoted(name)}. Give {flag} one of {columns}, or {FILE!r}.")
        return found

    def batches(
        self, number: int, further: Mapping[str, str] = {}, span: Span = WHOLE_FILE
    ) -> Iterator[tuple[pl.DataFrame, Ledger, float]]:
        """Each batch with its own ledger and the share of the span that is done.

        A whole file is checked at its end. What is `seen` in spans must be joined, and given to `check`.
        """
        seen = self.seen = Seen()
        unseen = []
        called, own = self.columns_called(further), self._asked
        more = sorted({*filter(None, called.values())} - {*own.columns})
        asked = own._replace(columns=[*own.columns, *more], optional={*own.optional, *more})
        with closing(ahead(self.table.within(span).chunks(asked))) as chunks:
            for chunk in chunks:
                ledger = Ledger()
                batch = self._convert(chunk, number, ledger, called)
                seen.ledger.merge(ledger)
                if not self._surveyed:
                    unseen.append(_spread(chunk.rows))
                    if len(unseen) == CHUNKS_OBSERVED_TOGETHER:
                        self._observe(unseen)
                yield batch, ledger, chunk.progress
        self._observe(unseen)
        for field in self.layout.fields:
            seen.evidence[field.what], seen.examples[field.what] = field.evidence, field.examples
        if span == WHOLE_FILE:
            self.check(seen)

    def check(self, seen: Seen) -> None:
        """Refuse the file if little of it could be used, or if its later rows are written in another way."""
        self._check_rows(seen.ledger)
        self._check_values(seen)

    def _gather_evidence(self, sample: pl.DataFrame, survey: bool) -> bool:
        fields = self.layout.fields
        if not survey:
            for field in fields:
                field.observe(sample)
            with suppress(FileProblem):  # later rows may settle what these leave open
                if all(field.has_seen_enough() and field.choose() for field in fields):
                    return False
        for field in fields:
            field.evidence.clear()
        for chunk in self.table.chunks(self._asked):
            rows = chunk.rows.filter(~self._is_filler(chunk.rows, as_text(chunk.rows[self._telling_column])))
            for field in fields:
                field.observe(_spread(rows) if field.has_seen_enough() else rows)
        return True

    def _observe(self, unseen: list[pl.DataFrame]) -> None:
        if unseen and len({tuple(rows.schema.items()) for rows in unseen}) == 1:
            unseen[:] = [pl.concat(unseen, rechunk=True)]
        while unseen:
            rows = unseen.pop()
            for field in self.layout.fields:
                field.observe(rows)

    def _is_filler(self, rows: pl.DataFrame, telling: pl.Series) -> pl.Series:
        """Blank rows, totals, and the header again where files were joined. One column tells which to look at."""
        header, columns = self.table.header, self.layout.columns
        suspect = telling.is_in([header.get(self._telling_column, ""), *TOTALS]).fill_null(True)
        if not suspect.any():
            return suspect
        found = suspect.arg_true()
        cells = pl.DataFrame([as_text(rows[name].gather(found)) for name in columns])
        is_blank = pl.all_horizontal(pl.all().is_null())
        is_total = pl.any_horizontal(pl.all().is_in(TOTALS)) & pl.col(self.layout.tags.columns[0]).is_null()
        is_header = pl.sum_horizontal(pl.col(name) == header.get(name, "") for name in columns) >= min(len(columns), 2)
        return suspect.scatter(found, cells.select((is_blank | is_total | is_header).fill_null(False)).to_series())

    def _convert(self, chunk: Chunk, number: int, ledger: Ledger, further: Mapping[str, str | None]) -> pl.DataFrame:
        layout, rows = self.layout, chunk.rows
        for reason, count, examples in chunk.broken:
            ledger.rows_read += count
            ledger.drop(reason, count, [(self.name, line, text) for line, text in examples])
        users = read_users(rows[self._telling_column], layout.identity.joint)
        if (filler := self._is_filler(rows, users)).any():
            rows, users = rows.filter(~filler), users.filter(~filler)
        ledger.rows_read += rows.height

        values = {field: field.read(rows, chunk.plain) for field in layout.fields}
        columns = {cells.name: cells for found in values.values() for cells in found.columns}
        columns |= {"line": rows[LINE], "user": users}
        if layout.accuracy:
            columns["accuracy"] = read_accuracy(rows[layout.accuracy])
        if layout.metres:
            columns["metres"] = pl.DataFrame([read_metres(rows[name]) for name in layout.metres]).max_horizontal()
        if layout.identity.id:
            columns["id"] = read_ids(rows[layout.identity.id])
        if layout.times and layout.moves_hours:
            columns |= layout.times.localised(rows, columns["time"], columns["lon"])

        kept = pl.repeat(True, rows.height, eager=True)
        doubts = [mask for found in values.values() for mask in found.unreadable.values()]
        for reason, mask in self._faults(rows, columns, doubts):
            ledger.drop(reason, *self._examples(rows, mask & kept, layout.columns))
            kept &= ~mask
        for field, found in values.items():
            tally = self.seen.values.setdefault(field.what, Counter())
            tally[USED] += found.columns[0].count()
            for reason, mask in (found.unreadable | found.placeholders).items():
                count, shown = self._examples(rows, mask & kept, field.columns)
                ledger.blank(reason, count, shown)
                tally[reason] += count if reason in found.unreadable else 0

        constant = {name: pl.lit(None, dtype) for name, dtype in SCHEMA.items() if name not in columns}
        batch = pl.DataFrame(columns).with_columns(**constant | {"file": pl.lit(number, pl.UInt16)})
        for reason, cells in layout.caveats.items():
            said = pl.DataFrame([says_so(rows[name], pattern) for name, pattern in cells.items()])
            mask = said.max_horizontal().fill_null(False) & kept
            if reason == ABSENT:
                ledger.drop(reason, *self._examples(rows, mask, [*cells, *layout.tags.columns]))
                kept &= ~mask
            else:
                lost, name, value = {INEXACT: ("time", "time", None), OBSCURED: ("lat", "metres", math.inf)}[reason]
                ledger.blank(reason, *self._examples(rows, mask & batch[lost].is_not_null(), list(cells)))
                batch = batch.with_columns(pl.when(mask).then(value).otherwise(name).alias(name))
        if not layout.identity.user:
            # The rows of one record must still meet, to count once.
            record = pl.when(pl.col("id").is_not_null()).then(pl.struct("id", "time", "lat", "lon").hash())
            batch = batch.with_columns(user=pl.coalesce(record.cast(pl.String), pl.format("{}:{}", "file", "line")))
        batch = batch.cast({"metres": pl.Float32})[list(SCHEMA)]
        for name, column in further.items():
            batch = batch.with_columns(
                (as_text(rows[column]) if column else pl.lit(self.name)).alias(further_column(name))
            )
        return batch if kept.all() else batch.filter(kept)

    def _faults(
        self, rows: pl.DataFrame, columns: dict[str, pl.Series], doubts: list[pl.Series]
    ) -> Iterator[tuple[str, pl.Series]]:
        layout = self.layout
        if layout.padding:
            is_address = as_text(rows[layout.tags.columns[0]]).str.contains(r"^https?://\S+$").fill_null(False)
            overflows = pl.DataFrame([as_text(rows[name]).is_not_null() for name in layout.padding]).max_horizontal()
            yield SHIFTED, overflows | is_address
        if IRREGULAR in rows.columns:
            # A short row may only have left off its empty end. If a value is out of place, it lost an earlier field.
            if layout.accuracy:
                doubts = [*doubts, columns["accuracy"].is_null() & filled(rows[layout.accuracy])]
            for doubt in doubts:
                yield TOO_FEW, rows[IRREGULAR] & doubt
        if layout.identity.user and columns["user"].has_nulls():
            yield NO_USER, columns["user"].is_null()

    def _examples(self, rows: pl.DataFrame, mask: pl.Series, columns: list[str]) -> tuple[int, list[Any]]:
        found = mask.arg_true()
        if found.is_empty():
            return 0, []
        shown = rows[found.head(EXAMPLES_KEPT)]
        cells = pl.DataFrame(
            [as_text(shown[name]).fill_null("") for name in self.table.columns if name in columns]
        ).rows()
        return len(found), [(self.name, line, ", ".join(row)) for line, row in zip(shown[LINE], cells, strict=True)]

    def _check_rows(self, ledger: Ledger) -> None:
        faults = Counter({reason: count for reason, count in ledger.dropped.items() if reason != ABSENT})
        if (lost := faults.total()) <= ledger.rows_read / 2:
            return
        reason = faults.most_common()[0][0]
        _, line, text = ledger.examples[reason][0]
        cure = "Check --separator, and that cells which hold the separator are in quotes."
        if reason == NO_USER:
            cure = "Name the right column with --user-column, or 'none' to count each record as a user of its own."
        elif reason in (NOT_A_RECORD, BROKEN_OBJECT):
            cure = "Export it again, with one whole object for each record."
        raise FileProblem(
            f"{lost:,} of {ledger.rows_read:,} rows cannot be read, most for this reason: {reason}, "
            f"as in {quoted(text)}. {cure}",
            line,
        )

    def _check_values(self, seen: Seen) -> None:
        for field in self.layout.fields:
            field.evidence, field.examples = seen.evidence[field.what], seen.examples[field.what]
            counts = seen.values.get(field.what, Counter())
            if field.is_contradicted():
                raise FileProblem(
                    f"its {field.what} are written one way in the first rows and another way later. "
                    f"Choose with {field.flag}, or split the file where they change."
                )
            if (lost := counts.total() - counts[USED]) > counts[USED]:
                commonest = next(reason for reason, _ in counts.most_common() if reason != USED)
                _, line, text = seen.ledger.examples[commonest][0]
                raise FileProblem(
                    f"{lost:,} of {counts.total():,} {field.what} in {listed(field.columns)} cannot be used, "
                    f"such as {quoted(text)}. {field.cure}",
                    line,
                )


def _spread(rows: pl.DataFrame) -> pl.DataFrame:
    return rows[:: max(rows.height // EVIDENCE_PER_CHUNK, 1)]
