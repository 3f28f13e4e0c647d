"""Encoded records on disk, in buckets that share no user."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy import sparse

BUCKETS = 64
RECORD = np.dtype(
    [
        ("id", "<i8"),
        ("user", "<u4"),
        ("lat", "<i4"),
        ("lon", "<i4"),
        ("tags", "<i4"),  # how many
        ("line", "<u4"),
        ("file", "<u2"),
        ("period", "u1"),
        ("hour_of_week", "u1"),
        ("precise", "?"),
    ]
)
NO_ID = np.iinfo(np.int64).min
ANY_CODE = np.iinfo(np.int32).max


def offsets(sizes: np.ndarray) -> np.ndarray:
    """Where each of several lists starts when they are laid end to end, and where the last one ends."""
    starts = np.zeros(len(sizes) + 1, np.int32)
    np.cumsum(sizes, out=starts[1:])
    return starts


def run_starts(values: np.ndarray) -> np.ndarray:
    """True for the first of each run of equal values."""
    first = np.ones(len(values), bool)
    np.not_equal(values[1:], values[:-1], out=first[1:])
    return first


@dataclass
class Encoded:
    """RECORDs, and the int32 codes of their tags' spellings laid end to end."""

    records: np.ndarray
    codes: np.ndarray

    def matrix(self) -> sparse.csr_array:
        """Records x codes."""
        arrays = np.ones(len(self.codes), bool), self.codes, offsets(self.records["tags"])
        return sparse.csr_array(arrays, shape=(len(self.records), ANY_CODE))

    def take(self, rows: np.ndarray) -> "Encoded":
        return Encoded(self.records.take(rows), self.matrix()[rows].indices.astype(np.int32, copy=False))


@dataclass(frozen=True)
class Bucket:
    folder: Path
    number: int

    def _path(self, part: str) -> Path:
        return self.folder / f"{self.number:02}.{part}"

    def write(self, encoded: Encoded, mode: str = "wb") -> None:
        for part, array in (("records", encoded.records), ("codes", encoded.codes)):
            with self._path(part).open(mode) as file:
                file.write(array.view(np.uint8).data)

    def read(self) -> Encoded:
        return Encoded(np.fromfile(self._path("records"), RECORD), np.fromfile(self._path("codes"), np.int32))


def shard_folder(work: Path, shard: int) -> Path:
    return work / f"shard-{shard}"


def buckets_in(work: Path, shards: int) -> list[Bucket]:
    return [Bucket(shard_folder(work, number % shards), number) for number in range(BUCKETS)]
