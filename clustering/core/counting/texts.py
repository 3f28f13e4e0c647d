"""Many short texts in one string of bytes, where finding and hashing them takes a third of Polars' time."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from tagstudy.common.compiled import compiled

SPACE = ord(" ")
PADDING = " " * 16  # a hash reads so many bytes at a time
FIRST_BYTES = np.array([2 ** (8 * size) - 1 for size in range(9)], np.uint64)  # masks
MIXERS = np.array([0xFF51AFD7ED558CCD, 0xC4CEB9FE1A85EC53], np.uint64)  # MurmurHash3's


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
        starts, sizes = _find_words(np.frombuffer(joined, np.uint8), _starts(cells))
        return cls(joined, starts), sizes

    def hashes(self) -> np.ndarray:
        """64 bits for each text."""
        at_each_byte = np.ndarray(len(self.joined) - 7, "<u8", self.joined, strides=(1,))
        return _hash(at_each_byte, self.starts).view(np.int64)

    def gather(self, rows: np.ndarray) -> pl.Series:
        spans = zip(self.starts[rows].tolist(), (self.starts[rows + 1] - 1).tolist(), strict=True)
        return pl.Series([self.joined[start:end] for start, end in spans], dtype=pl.Binary).cast(pl.String)


def _joined(texts: pl.Series) -> bytes:
    return pl.concat([texts, pl.Series([PADDING])]).str.join(" ").cast(pl.Binary).item()


def _starts(texts: pl.Series) -> np.ndarray:
    starts = np.zeros(len(texts) + 1, np.uint64)
    np.cumsum(texts.str.len_bytes().to_numpy() + 1, out=starts[1:])
    return starts


@compiled
def _find_words(text: np.ndarray, cells: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    spaces = 0
    for byte in range(len(text)):
        spaces += text[byte] == SPACE
    starts, sizes = np.empty(spaces, np.uint64), np.empty(len(cells) - 1, np.uint32)
    starts[0], found = 0, np.uint64(1)
    for cell in range(len(sizes)):
        before = found
        for byte in range(cells[cell], cells[cell + 1]):
            starts[found] = byte + np.uint64(1)  # overwritten unless a word starts there, which is quicker than `if`
            found += np.uint64(text[byte] == SPACE)
        sizes[cell] = found - before
    return starts[:found], sizes


@compiled
def _hash(at_each_byte: np.ndarray, starts: np.ndarray) -> np.ndarray:
    hashes = np.empty(len(starts) - 1, np.uint64)
    for text in range(len(hashes)):
        start, end = np.int64(starts[text]), np.int64(starts[text + 1]) - 1
        mixed = np.uint64(end - start + 1) * MIXERS[1]
        while True:
            for _ in range(2):
                mixed ^= at_each_byte[start] & FIRST_BYTES[max(min(end - start, 8), 0)]
                mixed *= MIXERS[0]
                mixed ^= mixed >> np.uint64(32)
                mixed *= MIXERS[1]
                mixed ^= mixed >> np.uint64(32)
                start += 8
            if start >= end:
                break
        hashes[text] = mixed
    return hashes
