"""Records from any number of files, a batch at a time."""

import hashlib
import os
from collections.abc import Generator, Iterable, Iterator, Mapping
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

import polars as pl

from clustering.core.reading import limits
from clustering.core.reading.fields.tag_lists import as_lists
from clustering.core.reading.file_reader import SCHEMA, FileReader
from clustering.core.reading.findings import Findings
from clustering.core.reading.layout import record_table, wanted_records
from clustering.core.reading.ledger import Ledger
from clustering.core.reading.options import ReadOptions, encodings_in
from clustering.core.reading.problems import FRAME, NoTable, listed, naming, quoted
from clustering.core.reading.sources import WHOLE_FILE, Source, Span, data_names, find_sources
from clustering.core.reading.tables import is_frame, open_table
from tagstudy.common.errors import InputError
from tagstudy.common.threads import ahead, in_threads

Sources = str | Path | Iterable[str | Path] | pl.DataFrame | pl.LazyFrame | Any  # Any: a pandas frame
GENERATED_COLUMN = "tagstudy_generated"  # marks records that a program made
# Raise it when a file would be read differently, so that stored counts are made again.
READING_VERSION = 4
SURVEYED_BYTES = 32 * limits.MB
Part = dict[int, Span]  # what one worker reads, by the files' numbers


class Records:
    """Columns and spellings are settled on opening. `findings` and `progress` follow `batches()`.

    With `part`, only that is opened and read, and the checks of the whole are left to `parts.join_findings`.
    """

    def __init__(self, sources: Sources, options: ReadOptions, part: Part | None = None) -> None:
        self.options, self.progress, self._is_whole = options, 0.0, part is None
        self._sources = as_sources(sources)
        self.findings = Findings(list(map(_name, self._sources)))
        for file in filter(None, encodings_in(options.encoding)):
            if not any(isinstance(source, Source) and source.is_called(file) for source in self._sources):
                raise InputError(f"--encoding names {quoted(file)}, but the files are {listed(self.findings.names)}.")
        self._sizes = data_sizes(self._sources)
        self._spans = dict.fromkeys(self._sizes, WHOLE_FILE) if part is None else part
        self._is_small = sum(self._sizes.values()) <= SURVEYED_BYTES
        self.readers = self._open()

    @property
    def files(self) -> list[str]:
        return self.findings.files

    @property
    def columns(self) -> list[str]:
        return next(iter(self.readers.values())).table.columns

    @property
    def generated(self) -> bool:
        return self.findings.generated

    @property
    def ledger(self) -> Ledger:
        return self.findings.ledger

    def _open(self) -> dict[int, FileReader]:
        found, readers, refusals = self.findings, {}, []
        # Some formats are held whole while they are opened, so large files take turns.
        each = in_threads if max(self._sizes.values(), default=0) <= SURVEYED_BYTES else map
        for number, reader in zip(self._spans, each(self._reader, self._spans), strict=True):
            if isinstance(reader, InputError):
                refusals.append(reader)
                continue
            readers[number], name = reader, reader.name
            found.choices[number] = reader.layout.describe()
            found.generated |= GENERATED_COLUMN in reader.table.columns
            found.no_tags = found.no_tags or (
                f"{name}: no record has a tag in {listed(reader.layout.tags.columns)}, so there is nothing to "
                f"cluster. If another of {listed(reader.table.columns)} holds tags, name it with --tags-column."
            )
        if not readers and self._is_whole:
            raise refusals[0]
        found.no_table = str(refusals[0]) if refusals else ""
        return readers

    def _reader(self, number: int) -> FileReader | InputError:
        """The error, if the file holds no table."""
        name = self.findings.names[number]
        try:
            with naming(name):
                table = open_table(self._sources[number], self.options, wanted_records(self.options))
            with naming(name, table.unit):
                reader = FileReader(table, name, self.options, survey=self._is_small)
        except InputError as error:
            if not isinstance(error.__cause__, NoTable):
                raise
            return error
        if len(self._spans) > 1:
            table.release()
        return reader

    def batches(self, further: Mapping[str, str] = {}) -> Iterator[pl.DataFrame]:
        """Frames with the columns of SCHEMA, in the files' order.

        `further` has more columns to bring as text, each with the flag that asks for it; see `further_column`.
        """
        return (_split(batch) for batch in self.unsplit_batches(further))

    def unsplit_batches(self, further: Mapping[str, str] = {}) -> Iterator[pl.DataFrame]:
        """Like `batches`, but a batch's tags may be texts, in which spaces part them."""
        found = self.findings
        found.ledger = Ledger()
        for batch, ledger, self.progress in ahead(self._batches(further)):  # noqa: B020
            found.ledger.merge(ledger)
            found.tagged = found.tagged or bool(as_lists(batch["tags"]).list.len().sum())
            if batch.height:
                yield batch
        self.progress = 1.0
        found.unchecked = {n: reader.seen for n, reader in self.readers.items() if self._spans[n] != WHOLE_FILE}
        if self._is_whole:
            found.require_tags()

    def _batches(self, further: Mapping[str, str] = {}) -> Generator[tuple[pl.DataFrame, Ledger, float], None, None]:
        for reader in self.readers.values():  # a missing column is told before any file is read
            with naming(reader.name):
                reader.columns_called(further)
        sizes = {n: (self._spans[n].end or self._sizes[n]) - self._spans[n].start for n in self.readers}
        done, total = 0, max(sum(sizes.values()), 1)
        for number, reader in self.readers.items():
            with naming(reader.name, reader.table.unit):
                for batch, ledger, share in reader.batches(number, further, self._spans[number]):
                    yield batch, ledger, (done + share * sizes[number]) / total
            done += sizes[number]

    def preview(self, rows: int = 10) -> pl.DataFrame:
        """The first records as they are understood. A small first file is checked to its end."""
        found = [pl.DataFrame(schema=SCHEMA)]
        with closing(self._batches()) as batches:
            for batch, _, _ in batches:
                found.append(_split(batch.head(rows)))
                if len(found) > 2 and sum(map(len, found)) >= rows:
                    break
        return pl.concat(found).head(rows)

    def describe(self) -> list[str]:
        return self.findings.describe()

    def fingerprint(self, further: Mapping[str, str] = {}) -> str:
        """Changes if the records would."""
        parts = [
            each.fingerprint() if isinstance(each, Source) else self._hash_frame(further) for each in self._sources
        ]
        parts += self.files if further else []  # a file's name may serve as a column
        return hashlib.sha256(repr((READING_VERSION, parts, self.options.model_dump_json())).encode()).hexdigest()

    def _hash_frame(self, further: Mapping[str, str]) -> str:
        digest = hashlib.sha256()
        for batch, ledger, _ in self._batches(further):
            digest.update(_split(batch).hash_rows().to_numpy().tobytes() + repr(ledger).encode())
        return digest.hexdigest()


def open_records(sources: Sources, options: ReadOptions | None = None) -> Records:
    """Open files, folders, archives or a data frame. Raises InputError if they cannot be understood."""
    return Records(sources, options or ReadOptions())


def first_rows(sources: Sources, options: ReadOptions, file: str) -> pl.DataFrame:
    """A file's own columns and values, even if no records can be made of them; none if it holds no table."""
    with suppress(InputError), naming(file):
        for source in as_sources(sources):
            if _name(source) == file:
                table, sample = record_table(open_table(source, options, wanted_records(options)), options)
                return sample[table.columns]
    return pl.DataFrame()


def data_sizes(sources: list[Any]) -> dict[int, int]:
    """By number. A folder's files may come one by one, from an upload or from `folder/*`, with its notes among them."""
    names = list(map(_name, sources))
    data = set(data_names(names) or names)
    return {n: each.size if isinstance(each, Source) else 1 for n, each in enumerate(sources) if names[n] in data}


def as_sources(sources: Sources) -> list[Any]:
    if is_frame(sources):
        return [sources]
    given: list[Any] = [sources] if isinstance(sources, str | os.PathLike) else list(sources)  # type: ignore[arg-type]
    return given if given and all(map(is_frame, given)) else find_sources(given)


def _split(batch: pl.DataFrame) -> pl.DataFrame:
    return batch.with_columns(as_lists(batch["tags"]))


def _name(source: Any) -> str:
    return source.name if isinstance(source, Source) else FRAME
