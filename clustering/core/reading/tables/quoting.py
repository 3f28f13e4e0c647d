"""Where the rows of delimited text start and how many fields each has.

polars parses the cells. It reports neither line numbers nor ragged rows, and one stray quote stops it.
"""

import re
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from clustering.core.reading import limits

QUOTE, LF, CR, DELETE = b'"\n\r\x7f'
STEP = 1 << 18  # bytes that stay in the processor's cache
STRAY = "\x1a"  # stands in for a quote that is only text, until the cells are parsed


@dataclass(frozen=True)
class Rows:
    text: bytes  # the block, mended; whatever follows the last row belongs to the next block
    ends: NDArray[np.intp]  # the offset after each row
    fields: NDArray[np.intp]
    last_lines: NDArray[np.intp]  # lines up to the end of each row
    mended: bool = False

    def row(self, number: int) -> str:
        start = self.ends[number - 1] if number else 0
        return self.text[start : self.ends[number]].decode().replace(STRAY, '"').strip()


def count_unquoted(block: bytes, separator: str) -> tuple[int, int] | None:
    """A block's separators, and its bytes that are not printable ASCII, with CRLF as one.

    None if a cell that has text is in quotes.
    """
    text, separators, unprintable = np.frombuffer(block, np.uint8), 0, 0
    quotes = [np.empty(0, np.intp)]
    for start in range(0, len(text), STEP):
        part = text[start : start + STEP]
        separators += int(np.count_nonzero(part == ord(separator)))
        unprintable += int(np.count_nonzero(part.view(np.int8) < ord(" ")))
        if block.find(b"\r", start, start + STEP) >= 0:
            pairs = text[start : start + STEP + 1]
            unprintable -= int(np.count_nonzero((pairs[:-1] == CR) & (pairs[1:] == LF)))
        if (first := block.find(b'"', start, start + STEP)) >= 0:
            quotes.append(np.flatnonzero(text[first : block.rfind(b'"', first, start + STEP) + 1] == QUOTE) + first)
            if len(quotes) == 2 and len(quotes[1]) > 1 and quotes[1][1] - quotes[1][0] > 1:
                return None
    found = np.concatenate(quotes)
    if len(found) % 2 or (found[1::2] - found[0::2] > 1).any() or (text[found[0::2] - 1] != ord(separator)).any():
        return None
    if not np.isin(text[found[1::2] + 1], (ord(separator), LF, CR)).all():
        return None
    return separators, unprintable + (DELETE in block)


def split_rows(block: bytes, separator: str, width: int, *, last: bool) -> Rows:
    rows = _scan(block, separator, last)
    if rows is not None and (not len(rows.ends) or rows.last_lines[-1] == len(rows.ends)):
        return rows
    # Where every line is a full row by itself, as in GBIF's files, no quote can reach past its field.
    lines = _scan(block.replace(b'"', b" "), separator, last)
    within_field = lines is not None and width > 2 and bool((lines.fields == width).all())
    if rows is not None and not within_field:
        return rows
    if not within_field and b'\\"' in block and (rows := _scan(block.replace(b'\\"', b'""'), separator, last)):
        return rows
    rows = _scan(_mend(block, separator, within_field, last), separator, last)
    assert rows is not None
    return Rows(rows.text, rows.ends, rows.fields, rows.last_lines, mended=True)


def _scan(block: bytes, separator: str, last: bool) -> Rows | None:
    """None unless every quote opens a field, closes one or is doubled."""
    text, between = np.frombuffer(block, np.uint8), ord(separator)
    parts = [text[start : start + STEP] for start in range(0, len(text), STEP)]
    marks = np.concatenate(
        [np.flatnonzero((p == between) | (p == LF) | (p == QUOTE)) + n * STEP for n, p in enumerate(parts)]
    )
    kinds = text[marks]
    is_quote = kinds == QUOTE
    quotes = marks[is_quote]
    allowed = np.zeros(256, bool)
    allowed[[between, LF, QUOTE]] = True
    # The block ends in LF, so that is what a quote at offset 0 finds before it.
    if not allowed[text[quotes[0::2] - 1]].all():
        return None
    after = quotes[1::2] + 1
    after += text[after] == CR
    if not allowed[text[after]].all():
        return None
    if len(quotes) % 2 and (last or len(text) - quotes[-1] > limits.LINE_BYTES):
        return None
    outside = ~(np.logical_xor.accumulate(is_quote) | is_quote)
    is_line_end = kinds == LF
    row_ends = np.flatnonzero(is_line_end[outside])
    line_ends = np.flatnonzero(is_line_end)
    ends_a_row = outside[line_ends]
    return Rows(block, marks[line_ends[ends_a_row]] + 1, np.diff(row_ends, prepend=-1), np.flatnonzero(ends_a_row) + 1)


def _mend(block: bytes, separator: str, within_field: bool, last: bool) -> bytes:
    """Keep the quotes that wrap a whole field, and mark the others as text."""
    between = re.escape(separator.encode())
    if separator != " ":
        block = re.sub(between + rb' +"', separator.encode() + b'"', block)
        block = re.sub(rb'" +(?=' + between + rb"|\r?\n)", b'"', block)
    inside = rb'(?:[^"\n' + between + rb']++|"")*+' if within_field else rb'(?:[^"]++|"")*+'
    opening = rb"(?<![^\n" + between + rb'])"'
    sound = re.compile(rb'(?:[^"]++|' + opening + inside + rb'"(?=' + between + rb"|\r?\n))*+")
    unfinished = re.compile(opening + inside + rb"\Z")
    mended, position = bytearray(block), 0
    while (match := sound.match(block, position)) and (position := match.end()) < len(block):
        if not last and len(block) - position <= limits.LINE_BYTES and unfinished.match(block, position):
            break
        mended[position] = ord(STRAY)
        position += 1
    return bytes(mended)
