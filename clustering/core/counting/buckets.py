"""Encoded records, in buckets that share no user."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from clustering.core.counting.lists import Lists, offsets

BUCKETS = 64
RECORD = np.dtype(
    [
        ("id", "<i8"),  # see repeats.record_keys
        ("user", "<u4"),
        ("lat", "<i4"),
        ("lon", "<i4"),
        ("tags", "<i4"),  # how many
        ("metres", "<f4"),  # the place's uncertainty, which waits for the size of a cell
        ("line", "<u4"),
        ("file", "<u2"),
        ("month", "<u2"),
        ("period", "u1"),
        ("hour_of_week", "u1"),
        ("precise", "?"),
    ]
)
NO_ID = np.iinfo(np.int64).min


@dataclass
class Encoded:
    """RECORDs, and the int32 codes of their tags' spellings laid end to end."""

    records: np.ndarray
    codes: np.ndarray

    def lists(self) -> Lists:
        return Lists(offsets(self.records["tags"]), self.codes.view(np.uint32))

    def take(self, rows: np.ndarray) -> "Encoded":
        return Encoded(self.records.take(rows), self.lists().take(rows).items.view(np.int32))

    def split(self, sizes: np.ndarray) -> dict[int, "Encoded"]:
        """The parts that have records, by number. They are copies, so that each can give up its memory by itself."""
        rows = offsets(sizes)[1:-1]
        parts = zip(np.split(self.records, rows), np.split(self.codes, self.lists().starts[rows]), strict=True)
        return {
            number: Encoded(records.view(np.uint8).copy().view(RECORD), codes.copy())
            for number, (records, codes) in enumerate(parts)
            if len(records)
        }


class Bucket:
    """Some users' records. They wait in memory until `spill` adds them to the bucket's two files."""

    def __init__(self, folder: Path, number: int) -> None:
        self.folder, self.number = folder, number
        self.files = folder / f"{number:02}.records", folder / f"{number:02}.codes"
        self.held: list[Encoded] = []

    def add(self, encoded: Encoded) -> None:
        self.held.append(encoded)

    def spill(self) -> None:
        self.folder.mkdir(parents=True, exist_ok=True)
        with self.files[0].open("ab") as records, self.files[1].open("ab") as codes:
            for encoded in self.held:
                records.write(encoded.records.view(np.uint8).data)
                codes.write(encoded.codes.data)
        self.held = []

    def release(self) -> None:
        """Its records are counted, and no longer needed."""
        self.clear()

    def clear(self) -> None:
        self.held = []
        for file in self.files:
            file.unlink(missing_ok=True)

    def replace(self, encoded: Encoded) -> None:
        self.clear()
        self.add(encoded)
        self.spill()

    @property
    def has_spilled(self) -> bool:
        return self.files[0].exists()

    def __len__(self) -> int:
        spilled = self.files[0].stat().st_size // RECORD.itemsize if self.has_spilled else 0
        return spilled + sum(len(encoded.records) for encoded in self.held)

    def parts(self) -> list[Encoded]:
        if self.held and not self.has_spilled:
            return self.held
        return [Encoded(np.fromfile(self.files[0], RECORD), np.fromfile(self.files[1], np.int32)), *self.held]


def read(*buckets: Bucket) -> Encoded:
    parts = [part for bucket in buckets for part in bucket.parts()]
    if len(parts) == 1:
        return parts[0]
    # As bytes, since NumPy joins records field by field.
    records = np.concatenate([part.records.view(np.uint8) for part in parts]).view(RECORD)
    return Encoded(records, np.concatenate([part.codes for part in parts]))


def shard_folder(work: Path, shard: int) -> Path:
    return work / f"shard-{shard}"


def buckets_in(work: Path, shards: int) -> list[Bucket]:
    """A user's bucket is the same in every part. Bucket n belongs to the shard n % shards."""
    return [Bucket(shard_folder(work, number % shards), number) for number in range(BUCKETS)]
