"""Many short texts in one string of bytes, where finding and hashing them takes a third of Polars' time."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from clustering.core.counting.lists import Lists, offsets
from tagstudy.common.compiled import compiled

SPACE = ord(" ")
NOT_UTF8 = b"\xff"
PADDING = " " * 16  # a hash reads so many bytes at a time
FIRST_BYTES = np.array([2 ** (8 * size) - 1 for size in range(9)], np.uint64)  # masks
MIXERS = np.uint64(0xFF51AFD7ED558CCD), np.uint64(0xC4CEB9FE1A85EC53)  # MurmurHash3's
# For each value of a byte: how many of its bits are set, and the place after each of those.
BITS_SET = np.bitwise_count(np.arange(256))
AFTER_BITS = np.argsort(~np.arange(256)[:, None] >> np.arange(8) & 1, kind="stable").astype(np.uint32) + 1


@dataclass
class Texts:
    """Text `i` starts at `starts[i]`, and a space follows it."""

    joined: bytes
    starts: np.ndarray

    @classmethod
    def of(cls, texts: pl.Series) -> "Texts":
        return cls(_joined(texts), _starts(texts))

    @classmethod
    def in_cells(cls, cells: pl.Series) -> tuple["Texts", np.ndarray]:
        """The items of lists, or the words of texts, and how many each cell has. A word may be empty."""
        if cells.dtype == pl.List:
            return cls.of(cells.explode(empty_as_null=False, keep_nulls=False)), cells.list.len().to_numpy()
        joined = _joined(cells)
        spaces = np.frombuffer(joined, np.uint8) == SPACE
        starts, firsts = _find_words(
            np.packbits(spaces, bitorder="little"), int(np.count_nonzero(spaces)), _starts(cells)
        )
        return cls(joined, starts), np.diff(firsts)

    def hashes(self) -> np.ndarray:
        """64 bits for each text."""
        at_each_byte = np.ndarray(len(self.joined) - 7, "<u8", self.joined, strides=(1,))
        return _hash(at_each_byte, self.starts).view(np.int64)

    def gather(self, rows: np.ndarray) -> pl.Series:
        starts, letters = Lists(self.starts, np.frombuffer(self.joined, np.uint8)).take(rows)
        letters[starts[1:] - 1] = NOT_UTF8[0]
        return pl.Series(letters.tobytes().split(NOT_UTF8)[:-1], dtype=pl.Binary).cast(pl.String)


def _joined(texts: pl.Series) -> bytes:
    return pl.concat([texts, pl.Series([PADDING])]).str.join(" ").cast(pl.Binary).item()


def _starts(texts: pl.Series) -> np.ndarray:
    return offsets(texts.str.len_bytes().to_numpy() + 1)


@compiled
def _find_words(spaces: np.ndarray, count: int, cells: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Where each word starts, and each cell's first word. `spaces` has a bit for each byte of the text."""
    starts, before, size = np.zeros(count + 9, np.uint32), np.empty(len(spaces), np.uint32), np.uint64(1)
    for eight in range(len(spaces)):
        bits, before[eight] = spaces[eight], size - 1
        for step in range(np.uint64(8)):  # the next round overwrites the excess
            starts[size + step] = 8 * eight + AFTER_BITS[bits, step]
        size += BITS_SET[bits]
    firsts = np.empty(len(cells), np.uint32)
    for cell in range(len(cells)):
        eight, rest = cells[cell] // 8, cells[cell] % 8
        firsts[cell] = before[eight] + BITS_SET[spaces[eight] & (1 << rest) - 1]
    return starts[: firsts[-1] + 1], firsts


@compiled
def _hash(at_each_byte: np.ndarray, starts: np.ndarray) -> np.ndarray:
    def mix(value: np.uint64) -> np.uint64:
        for mixer in MIXERS:
            value *= mixer
            value ^= value >> np.uint64(32)
        return value

    hashes, eight = np.empty(len(starts) - 1, np.uint64), np.uint64(8)
    for text in range(len(hashes)):
        start, left = np.uint64(starts[text]), np.uint64(starts[text + 1] - starts[text] - 1)
        mixed = ~left * MIXERS[0]
        while left > 16:
            mixed, start, left = mix(mixed ^ at_each_byte[start]), start + eight, left - eight
        some = min(left, eight)
        mixed = mix(mixed ^ at_each_byte[start] & FIRST_BYTES[some])
        hashes[text] = mix(mixed ^ at_each_byte[start + eight] & FIRST_BYTES[left - some])
    return hashes
