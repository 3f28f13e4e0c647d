"""CSV, TSV and their kin."""

import csv
import io
import re
from collections.abc import Iterator
from itertools import chain, islice

import numpy as np
import polars as pl

from clustering.core.reading import limits
from clustering.core.reading.ledger import EXAMPLES_KEPT
from clustering.core.reading.options import TableOptions
from clustering.core.reading.problems import FileProblem, NoTable
from clustering.core.reading.sources import Source
from clustering.core.reading.tables import text
from clustering.core.reading.tables.quoting import STRAY, Rows, count_unquoted, split_rows
from clustering.core.reading.tables.table import (
    IRREGULAR,
    LINE,
    RECOGNISED,
    SAMPLE_BYTES,
    Asked,
    BadCut,
    Chunk,
    Heading,
    Table,
    Wanted,
    column_names,
    find_heading,
)

SEPARATORS = {"tab": "\t", "comma": ",", "semicolon": ";", "bar": "|", "space": " "}
TOO_MANY = "more fields than the header"
TOO_FEW = "fewer fields than the header"
HEAD_ROWS = 100

Dialect = tuple[str, list[list[str]], list[int], Heading]  # the separator's name, the first rows and their last lines


class Delimited(Table):
    def __init__(self, source: Source, options: TableOptions, wanted: Wanted) -> None:
        self._source, self._encoding = source, options.encoding
        with source.open() as stream:
            head = b"".join(islice(text.line_blocks(stream, options.encoding, text.HEAD_BYTES), 2)).decode()
        if head.count("\0") > len(head) / 4:
            raise FileProblem(f"this is not UTF-8 text. If it is text, try --encoding '{source.name}=utf-16'.")
        name, rows, lines, heading = _dialect(head, options, wanted)
        if not heading.width:
            raise NoTable("the file is empty. Export it again.")
        self.kind = f"{name}-separated text"
        self._separator = SEPARATORS[name]
        self._skipped_lines = lines[heading.first_row - 1] if heading.first_row else 0
        body = [row for row in rows[heading.first_row :] if len(row) == heading.width]
        written = heading.names
        if len(written) == heading.width - 1 and _starts_with_row_names(body):
            written = ["", *written]
        self.has_header = bool(written)
        self.columns = column_names(wanted.names or written, max(heading.width, len(written)))
        self.header = dict(zip(self.columns, written, strict=False))
        named = max((number + 1 for number, name in enumerate(wanted.names or written) if name), default=0)
        while not written and sum(bool("".join(row[named:]).strip()) for row in body) > len(body) / 5:
            named += 1
        self.padding = self.columns[named:]

    def sample(self) -> pl.DataFrame:
        return next(self.chunks(Asked(self.columns, optional=self.columns), SAMPLE_BYTES)).rows

    def chunks(self, asked: Asked, size: int | None = None) -> Iterator[Chunk]:
        line, rest, started = max(self._skipped_lines, self.span.lines_before) + 1, b"", False
        with self._source.open(self.span) as stream:
            blocks = text.line_blocks(stream, self._encoding, size or text.BLOCK_BYTES)
            for block in chain(self._after_header(blocks), [b""]):
                last = not block
                block = rest + block
                if not block or block.isspace():
                    line += block.count(b"\n")
                    continue
                if last and self.span.end:
                    raise BadCut
                if len(rest) > limits.LINE_BYTES:
                    raise FileProblem(
                        f"this row is longer than the limit of {limits.size_text(limits.LINE_BYTES)}. "
                        "Look for a quote that is never closed.",
                        line,
                    )
                if (chunk := self._regular(block, asked, line, stream.progress)) is not None:
                    line, rest = line + chunk.rows.height, b""
                else:
                    found = split_rows(block, self._separator, len(self.columns), last=last)
                    if not len(found.ends):
                        rest = block
                        continue
                    chunk = self._irregular(found, asked, line, stream.progress)
                    line, rest = line + int(found.last_lines[-1]), found.text[found.ends[-1] :]
                started = True
                yield chunk
        if not started:
            yield Chunk(pl.DataFrame(schema=dict.fromkeys(asked.columns, pl.String)).with_row_index(LINE), 1.0)

    def cut(self, start: int, end: int) -> int | None:
        """The lines before a cut may begin inside quotes. The closing quote then looks stray, and the rest is right."""
        for offset, lines in text.block_ends(self._source, self._encoding, start, end):
            found = split_rows(lines, self._separator, len(self.columns), last=False)
            if len(found.ends) and found.ends[-1] == len(found.text):
                return offset
        return None

    def _after_header(self, blocks: Iterator[bytes]) -> Iterator[bytes]:
        remaining = max(self._skipped_lines - self.span.lines_before, 0)
        for block in blocks:
            start = 0
            while remaining and start < len(block):
                start, remaining = block.index(b"\n", start) + 1, remaining - 1
            if start < len(block):
                yield block[start:]

    def _regular(self, block: bytes, asked: Asked, line: int, progress: float) -> Chunk | None:
        """The quick way, for a block with nothing in quotes and a full row on each line."""
        # polars objects to a long row only if it parses every column; the count of separators then finds short ones.
        counted = count_unquoted(block, self._separator) if len(self.columns) <= len(asked.columns) + 2 else None
        gaps = len(self.columns) - 1
        if counted is None or not gaps or counted[0] % gaps:
            return None
        try:
            rows = self._parse(block, Asked(self.columns, asked.numbers), truncate=False)
        except pl.exceptions.PolarsError:
            return None
        separators, unprintable = counted
        if separators != rows.height * gaps:
            return None
        plain = unprintable == rows.height + separators * (self._separator == "\t")  # all are outside the cells
        return Chunk(rows.select(asked.columns).with_row_index(LINE, line), progress, plain=plain)

    def _irregular(self, found: Rows, asked: Asked, line: int, progress: float) -> Chunk:
        width = len(self.columns)
        needed = max((self.columns.index(name) + 1 for name in asked.columns if name not in asked.optional), default=1)
        # A full first row tells polars how wide the others should be.
        block = b"".join(((self._separator * (width - 1) + "\n").encode(), memoryview(found.text)[: found.ends[-1]]))
        rows = self._parse(block, asked, truncate=True).slice(1)
        if found.mended:
            rows = rows.with_columns(pl.col(pl.String).str.replace_all(STRAY, '"', literal=True))
        lines = line + np.concatenate(([0], found.last_lines[:-1]))
        chunk = Chunk(rows.with_columns(pl.Series(LINE, lines, pl.UInt32)), progress)
        if (found.fields == width).all():
            return chunk
        filled = pl.any_horizontal(pl.all().cast(pl.String).str.strip_chars() != "").fill_null(False)
        # A short row may have its only text in a column that was not asked for.
        has_text = rows.select(filled).to_series().to_numpy() | (np.diff(found.ends, prepend=0) > found.fields + width)
        too_many, too_few = found.fields > width, found.fields < needed
        for reason, wrong in ((TOO_MANY, too_many), (TOO_FEW, too_few)):
            numbers_of = np.flatnonzero(wrong & has_text)
            examples = [(int(lines[n]), found.row(n)) for n in numbers_of[:EXAMPLES_KEPT]]
            if examples:
                chunk.broken.append((reason, len(numbers_of), examples))
        chunk.rows = chunk.rows.with_columns(pl.Series(IRREGULAR, found.fields < width)).filter(~(too_many | too_few))
        return chunk

    def _parse(self, block: bytes, asked: Asked, *, truncate: bool) -> pl.DataFrame:
        columns, numbers, _ = asked
        try:
            return pl.read_csv(
                block,
                has_header=False,
                separator=self._separator,
                quote_char='"' if b'"' in block else None,
                schema={name: numbers.get(name, pl.String()) for name in self.columns},
                columns=None if len(columns) == len(self.columns) else sorted(map(self.columns.index, columns)),
                truncate_ragged_lines=truncate,
                raise_if_empty=False,
            )
        except pl.exceptions.ComputeError:
            if not numbers:
                raise
            return self._parse(block, Asked(columns), truncate=truncate)


def _dialect(head: str, options: TableOptions, wanted: Wanted) -> Dialect:
    """The separator under which a header is recognised or, failing that, rows are alike and wide."""
    names = list(SEPARATORS) if options.separator == "auto" else [options.separator]
    if declared := re.match(r'"?sep=(.)"?[,;\t]*\r?\n', head, re.IGNORECASE):
        names = [name for name in names if SEPARATORS[name] == declared[1]] or names
    readings: list[tuple[tuple[int, float, int], Dialect]] = []
    for name in [name for name in names if SEPARATORS[name] in head] or names[:1]:
        if name == "space" and any(reading[0][0] >= RECOGNISED or reading[0][1] > 0.9 for reading in readings):
            continue
        rows, lines = _first_rows(head, SEPARATORS[name])
        heading = find_heading(rows, wanted)
        body = [row for row in rows[max(heading.first_row - 1, 0) :] if row]
        alike = sum(len(row) == heading.width > 1 for row in body) / max(len(body), 1)
        rank = (heading.score if heading.score >= RECOGNISED else 0, round(alike, 1), heading.width)
        readings.append((rank, (name, rows, lines, heading)))
    return max(readings, key=lambda reading: reading[0])[1]


def _first_rows(head: str, separator: str) -> tuple[list[list[str]], list[int]]:
    """Rows, and the line on which each ends."""
    if re.search(r'\\"\w', head):
        head = head.replace('\\"', '""')
    lines = (re.sub(r"\r(?!\n)", " ", line[: text.HEAD_BYTES]) for line in io.StringIO(head, newline="\n"))
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=separator != " ")
    rows, ends = [], []
    try:
        for row in islice(reader, HEAD_ROWS):
            rows.append(row)
            ends.append(reader.line_num)
    except csv.Error:
        pass  # a quote that never closes: the rows before it are enough
    return rows, ends


def _starts_with_row_names(body: list[list[str]]) -> bool:
    """R's write.table gives its first column no place in the header."""
    return any(row[-1].strip() for row in body) and len({row[0] for row in body}) == len(body)
