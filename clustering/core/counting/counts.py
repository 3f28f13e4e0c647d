"""All that the method needs to know about the records, and the files that keep it."""

import json
import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from difflib import get_close_matches
from functools import cached_property, reduce
from operator import add
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import numpy as np
import polars as pl
from scipy import sparse

from clustering.core.bins.periods import TIME_BINS
from clustering.core.bins.region import Region
from clustering.core.bins.tags import fold
from clustering.core.counting.shares import WHOLE
from clustering.core.counting.spots import Spots
from clustering.core.counting.visits import Visits
from tagstudy.common.errors import InputError, require_format

FORMAT = 2
COUNTS_FILES = ARRAYS_FILE, FACTS_FILE = "counts.npz", "counts.json"
BINS = ("geo", "motion", *TIME_BINS)
ALL_USERS, ALL_PHOTOS = -2, -1

# Matrices by name: one for each of BINS, `together` (above the diagonal) and `totals` (users, photos).
# Since format 2 also `NAME_shares` for each of BINS (see shares.py).
# Each has a row per tag, then the rows ALL_USERS and ALL_PHOTOS; but for `spots` (see spots.py).
Tables = dict[str, sparse.csr_array]


@dataclass(frozen=True, eq=False)
class Counts:
    tags: list[str]  # most users first
    folds: list[Tables]  # of groups that share no user; a single one unless users are to be resampled
    cells: pl.DataFrame  # `lat`, `lon` of the centre and `size` of each geo column; `lon` is on the frame's side of 180
    frame: Region
    origin: dict[str, Any]  # the settings' key, how the files were read, and the rows that were left out
    visits_of_folds: list[Visits]  # none in format 1

    @cached_property
    def _tables(self) -> Tables:
        return add_tables(self.folds)

    @cached_property
    def by_bin(self) -> dict[str, sparse.csr_array]:
        """Tags x bins of distinct users. Motion's column is `cell * 26 + period`; weekdays start on Monday."""
        return {name: _head(self._tables[name], len(self.tags)) for name in BINS}

    @property
    def has_visits(self) -> bool:
        """False for counts of format 1, which can be shown but not clustered again."""
        return bool(self.visits_of_folds)

    @cached_property
    def visits(self) -> Visits:
        if not self.has_visits:
            raise InputError("This run was made before years and groups were counted. Run it again to get them.")
        return Visits.joined(self.visits_of_folds)

    @property
    def groups(self) -> list[str]:
        """The names of the groups of `--by`, which visits number from 1."""
        return self.origin.get("groups", [])

    @cached_property
    def spots(self) -> Spots | None:
        """None for counts of format 1, and where no record has a place."""
        table = self._tables.get("spots")
        return Spots.of(table, self.cells["size"][0]) if table is not None and table.nnz else None

    def votes(self, method: str) -> tuple[sparse.csr_array, np.ndarray]:
        """Like `by_bin`, with each user of a tag divided among their bins; and the same of all users, for each bin."""
        shares = self._tables[f"{method}_shares"]
        tags = _head(shares, len(self.tags))
        votes = sparse.csr_array((tags.data / WHOLE, tags.indices, tags.indptr), shape=tags.shape)
        return votes, shares[[ALL_USERS]].toarray()[0] / WHOLE

    def users_of(self, rows: Sequence[int] | np.ndarray) -> int:
        """How many users used any of these tags."""
        return int(self.visits.by().users(rows)[0])

    @cached_property
    def users(self) -> np.ndarray:
        return self._tables["totals"].toarray()[: len(self.tags), 0].astype(np.int64)

    @cached_property
    def photos(self) -> np.ndarray:
        return self._tables["totals"].toarray()[: len(self.tags), 1].astype(np.int64)

    @cached_property
    def total_users(self) -> int:
        return int(self._tables["totals"][ALL_USERS, 0])

    @cached_property
    def total_photos(self) -> int:
        """Every record used, tagged or not."""
        return int(self._tables["totals"][ALL_USERS, 1])

    @cached_property
    def users_per(self) -> dict[str, np.ndarray]:
        return self._row(ALL_USERS)

    @cached_property
    def photos_per(self) -> dict[str, np.ndarray]:
        return self._row(ALL_PHOTOS)

    def _row(self, row: int) -> dict[str, np.ndarray]:
        return {name: self._tables[name][[row]].toarray()[0].astype(np.int64) for name in ("geo", *TIME_BINS)}

    @cached_property
    def pairs(self) -> sparse.csr_array:
        """Tags x tags of photos that carry both, above the diagonal only."""
        size = len(self.tags)
        pairs = _head(self._tables["together"], size)
        return pairs if pairs.shape[1] == size else pairs[:, :size]

    @cached_property
    def together(self) -> sparse.csr_array:
        """`pairs` made symmetric. The diagonal is empty."""
        return self.pairs + self.pairs.T

    @cached_property
    def _positions(self) -> dict[str, int]:
        return {tag: position for position, tag in enumerate(self.tags)}

    def __contains__(self, tag: str) -> bool:
        return fold(tag.strip()) in self._positions

    def index(self, tags: Iterable[str]) -> np.ndarray:
        """The rows of tags, in any letter case. An unknown tag gets an InputError with the nearest spellings."""
        rows = []
        for tag in tags:
            if tag not in self:
                near = self.nearest_spellings(tag)
                cure = f"Did you mean {', '.join(near)}?" if near else "They are listed in tags.csv."
                raise InputError(f"{tag!r} is not among this run's {len(self.tags):,} tags. {cure}")
            rows.append(self._positions[fold(tag.strip())])
        return np.array(rows, np.intp)

    def nearest_spellings(self, tag: str, most: int = 5) -> list[str]:
        return get_close_matches(fold(tag.strip())[:100], self.tags, most)

    def top(self, size: int) -> "Counts":
        """Only the tags with most users."""
        return replace(self, tags=self.tags[:size])

    def of_folds(self, folds: Sequence[int] | np.ndarray) -> "Counts":
        """Only some groups of users."""
        visits = [self.visits_of_folds[number] for number in folds]
        return replace(self, folds=[self.folds[number] for number in folds], visits_of_folds=visits)

    def save(self, folder: Path) -> None:
        cells = {f"cells.{name}": self.cells[name].to_numpy() for name in self.cells.columns}
        arrays = to_arrays(self.folds) | cells
        for number, visits in enumerate(self.visits_of_folds):
            arrays |= visits.arrays(f"visits.{number}")
        save_arrays(folder / ARRAYS_FILE, arrays)
        facts = {"format": FORMAT, "frame": self.frame, "origin": self.origin, "tags": self.tags}
        (folder / FACTS_FILE).write_text(json.dumps(facts))

    @classmethod
    def load(cls, folder: Path | str) -> "Counts":
        folder = Path(folder)
        try:
            facts = json.loads((folder / FACTS_FILE).read_text())
            require_format(folder, facts["format"], FORMAT)
            with np.load(folder / ARRAYS_FILE) as arrays:
                cells = pl.DataFrame({name: arrays[f"cells.{name}"] for name in ("lat", "lon", "size")})
                folds = from_arrays(arrays)
                visited = range(len(folds) if "visits.0.sizes" in arrays else 0)
                visits = [Visits.from_arrays(arrays, f"visits.{number}") for number in visited]
                return cls(facts["tags"], folds, cells, Region(*facts["frame"]), facts["origin"], visits)
        except InputError:
            raise
        except (FileNotFoundError, BadZipFile, EOFError, KeyError, TypeError, ValueError) as error:
            raise InputError(f"{folder}: its counts are missing or damaged. Run `tagstudy cluster` again.") from error


def add_tables(several: Sequence[Tables]) -> Tables:
    return {name: reduce(add, (tables[name] for tables in several)) for name in several[0]}


def _head(matrix: sparse.csr_array, rows: int) -> sparse.csr_array:
    """The first rows, without a copy."""
    end = matrix.indptr[rows]
    arrays = matrix.data[:end], matrix.indices[:end], matrix.indptr[: rows + 1]
    return sparse.csr_array(arrays, shape=(rows, matrix.shape[1]))


def save_arrays(path: Path, arrays: Mapping[str, Any]) -> None:
    with path.open("wb") as file:
        np.savez(file, allow_pickle=False, **arrays)
        file.flush()
        os.fsync(file.fileno())  # while the run goes on, so that its end need not wait for the disk


def to_arrays(folds: list[Tables]) -> dict[str, np.ndarray]:
    return {
        f"{number}.{name}.{part}": np.asarray(getattr(matrix, part))
        for number, tables in enumerate(folds)
        for name, matrix in sorted(tables.items())
        for part in ("data", "indices", "indptr", "shape")
    }


def from_arrays(arrays: Mapping[str, np.ndarray]) -> list[Tables]:
    folds: dict[str, Tables] = {}
    for prefix in (key.removesuffix(".shape") for key in arrays if key.endswith(".shape")):
        number, name = prefix.split(".")
        parts = tuple(arrays[f"{prefix}.{part}"] for part in ("data", "indices", "indptr"))
        folds.setdefault(number, {})[name] = sparse.csr_array(parts, shape=tuple(arrays[f"{prefix}.shape"].tolist()))
    return list(folds.values())
