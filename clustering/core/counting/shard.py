"""Step 2: count the users and photos of one shard."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from threading import Lock
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from clustering.core import handover
from clustering.core.bins.periods import NO_PERIOD, PERIODS
from clustering.core.choosing.groups import NO_GROUP
from clustering.core.counting.buckets import Bucket, Encoded, read, run_starts
from clustering.core.counting.counts import Tables, from_arrays, to_arrays
from clustering.core.counting.plan import Plan
from clustering.core.counting.shares import shares_of
from clustering.core.counting.spots import SpotTally
from clustering.core.counting.tally import Tally
from clustering.core.counting.times import TimeTally, masks_of, moments_of
from clustering.core.counting.visits import PERIOD_BITS, Piece
from clustering.core.progress import Advance
from tagstudy.common.chunks import in_groups
from tagstudy.common.threads import in_threads

RECORDS_AT_ONCE = 2**17
PAIRS_AT_ONCE = 2**20
METRES_PER_DEGREE = 111_195


@dataclass
class Counted:
    """A shard's tables and visits, for each fold of users."""

    tables: list[Tables]
    visits: list[Piece]

    def save(self, folder: Path) -> None:
        folds = [tables | {"visits": piece.of_tags} for tables, piece in zip(self.tables, self.visits, strict=True)]
        lists = {f"{n}.{name}": getattr(piece, name) for n, piece in enumerate(self.visits) for name in Piece.LISTS}
        handover.save_named(to_arrays(folds) | lists, folder)

    @classmethod
    def load(cls, folder: Path) -> "Counted":
        arrays = handover.load_named(folder)
        folds = from_arrays(arrays)
        lists = [[arrays[f"{n}.{name}"] for name in Piece.LISTS] for n in range(len(folds))]
        return cls(folds, [Piece(tables.pop("visits"), *own) for tables, own in zip(folds, lists, strict=True)])


def tally_buckets(plan: Plan, buckets: list[Bucket], advance: Advance) -> Counted:
    """The buckets give up their memory as they are counted."""
    counted, done = Counted([], []), 0
    for fold in range(plan.folds):
        counter = _Counter(plan)
        groups = _grouped([bucket for bucket in buckets if bucket.number % plan.folds == fold])
        for _, group in zip(in_threads(counter.add, groups), groups, strict=True):
            for bucket in group:
                bucket.release()
            done += len(group)
            advance(done / len(buckets))
        counted.tables.append(counter.tables())
        counted.visits.append(Piece.joined(counter.pieces, len(plan.tags)))
    return counted


def _grouped(buckets: list[Bucket]) -> list[Sequence[Bucket]]:
    """Small buckets are counted together: on short arrays the threads would mostly wait for the interpreter."""
    together = max(RECORDS_AT_ONCE * len(buckets) // max(sum(map(len, buckets)), 1), 1)
    return in_groups(buckets, together)


class _Stays(NamedTuple):
    """Runs of records, in their order, that share a user, cell, period and month. Most users' photos come in bursts."""

    of_record: np.ndarray
    stop: np.ndarray  # by stay: a number for its user, cell and period
    cell: np.ndarray  # by stay: -1 for none


class _Counter:
    """Orders records by user, cell and period, and lists each tag's records in that order.

    A tag's distinct users per cell, or per cell and period, are then runs in its list.
    """

    def __init__(self, plan: Plan) -> None:
        tags, grid = len(plan.tags), plan.grid
        self._tags, self._tag_of_code, self._grid, self._plan = tags, plan.tag_of_code, grid, plan
        self._geo, self._motion = (Tally(tags + 2, grid.count * each, weighted=True) for each in (1, PERIODS))
        self._together, self._spots = Tally(tags + 2, tags), SpotTally(grid.size)
        self.pieces: list[Piece] = []
        self._times = TimeTally(tags + 2)
        self._totals = np.zeros((tags + 2, 2), np.int64)  # users, photos
        self._lock = Lock()

    def tables(self) -> Tables:
        large = in_threads(Tally.matrices, (self._motion, self._geo, self._together, self._spots))
        names = "motion", "motion_shares", "geo", "geo_shares", "together", "spots"
        tables = dict(zip(names, chain(*large), strict=True))
        return tables | self._times.tables() | {"totals": sparse.csr_array(self._totals.astype(np.int32))}

    def add(self, buckets: Sequence[Bucket]) -> None:
        encoded = read(*buckets)
        records = encoded.records
        if not len(records):
            return
        precise = records["precise"] & (records["metres"] <= self._grid.size * METRES_PER_DEGREE)
        cell = np.where(precise, self._grid.cells(records["lat"] * precise, records["lon"]), -1)
        # Any number that keeps cells apart will do, if it leaves room for the user and the period.
        small_cell = cell + 1 if self._grid.count < 2**26 else np.unique(cell, return_inverse=True)[1]
        stop = records["user"].astype(np.int64) << 32 | small_cell << PERIOD_BITS | records["period"]
        order = np.argsort(stop)
        stop, moments = stop.take(order), moments_of(records).take(order)
        is_first = run_starts(stop) | run_starts(records["month"].take(order))
        if self._plan.origin["groups"]:
            is_first[:] = True  # each record has groups of its own
        firsts = order.compress(is_first)
        stays = _Stays(np.cumsum(is_first, dtype=np.int32) - 1, stop.compress(is_first), cell.take(firsts))

        by_tag, masks = self._tagged(encoded, order), masks_of(moments)
        self._count_pairs(by_tag.tocsr())
        tagged = self._count_users(0, by_tag.indptr, by_tag.indices, stays, masks)
        self._count_users(self._tags, np.array([0, len(stop)]), np.arange(len(stop)), stays, masks)
        placed = order.compress(cell.take(order) >= 0)
        self._geo.add_pairs(np.array([self._tags + 1]), cell.compress(cell >= 0), np.ones(len(placed), np.int32))
        self._spots.add_places(*(records[name].take(placed) for name in ("user", "lat", "lon")))
        self._times.add_photos(moments)
        members, groups = self._groups(encoded, firsts, precise)
        self.pieces.append(Piece.of(records.take(firsts.take(members)), members, groups, tagged))

    def _groups(self, encoded: Encoded, firsts: np.ndarray, precise: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """A stay for each group that it is in, and the group. A stay that is in none is listed once."""
        rows = np.arange(len(firsts), dtype=np.int32)
        if not self._plan.origin["groups"]:
            return rows, np.full(len(rows), NO_GROUP, np.uint16)
        groups = self._plan.group_of_code.take(encoded.codes)
        found = np.flatnonzero(groups != NO_GROUP)
        members, groups = np.repeat(rows, encoded.records["tags"]).take(found), groups.take(found)
        if self._plan.origin["groups_are_areas"]:
            members, groups = members[precise[members]], groups[precise[members]]
        members = np.argsort(firsts).astype(np.int32).take(members)  # from records to their stays
        others = np.delete(rows, members)
        return np.append(members, others), np.append(groups, np.full(len(others), NO_GROUP, np.uint16))

    def _tagged(self, encoded: Encoded, order: np.ndarray) -> sparse.csc_array:
        """Records, in the given order, x vocabulary."""
        bits = len(order).bit_length()
        key_type: Any = np.uint32 if self._tags.bit_length() + bits <= 32 else np.uint64
        position = np.empty(len(order), key_type)
        position[order] = np.arange(len(order), dtype=key_type)
        keys = self._tag_of_code.take(encoded.codes, mode="wrap").astype(key_type, copy=False)
        keys <<= bits
        keys |= np.repeat(position, encoded.records["tags"])
        keys.sort()
        ends = np.searchsorted(keys, np.arange(self._tags + 1, dtype=key_type) << bits).astype(np.int32)
        rows = (keys[: ends[-1]] & (2**bits - 1)).astype(np.int32)
        tagged = sparse.csc_array((np.ones(len(rows), bool), rows, ends), shape=(len(order), self._tags))
        tagged.has_sorted_indices = True
        tagged.sum_duplicates()
        return tagged

    def _count_pairs(self, tagged: sparse.csr_array) -> None:
        """Each pair of a record's tags, the lower first. Records with equally many tags are taken together."""
        sizes = np.diff(tagged.indptr)
        for size in np.flatnonzero(np.bincount(sizes)[2:]) + 2:
            starts = tagged.indptr[np.flatnonzero(sizes == size)]
            for some in np.array_split(starts, 1 + len(starts) * size // PAIRS_AT_ONCE):
                tags = tagged.indices.take(some + np.arange(size)[:, None])
                for position in range(size - 1):
                    self._together.add_pairs(tags[position], tags[position + 1 :])

    def _count_users(
        self, first_row: int, ends: np.ndarray, uses: np.ndarray, stays: _Stays, masks: np.ndarray
    ) -> sparse.csr_array:
        """`uses[ends[i]:ends[i + 1]]` are the records of row `first_row + i`, ascending. Returns rows x stays."""
        rows = np.arange(first_row, first_row + len(ends) - 1, dtype=np.int32)
        uses = uses.astype(np.intp, copy=False)
        stay = stays.of_record.take(uses)
        is_new = run_starts(stay)
        is_new[ends[ends < len(uses)]] = True
        new_stay = np.flatnonzero(is_new)

        # From here on there is one entry per tag and stay.
        stay, stay_ends = stay.take(new_stay), np.searchsorted(new_stay, ends).astype(np.int32)
        stops, cells, row = stays.stop.take(stay), stays.cell.take(stay), np.repeat(rows, np.diff(stay_ends))
        new_row, period, placed = run_starts(row), stops & (2**PERIOD_BITS - 1), cells >= 0
        is_new_user = new_row | run_starts(stops >> 32)
        owners = np.cumsum(is_new_user, dtype=np.int32)
        for tally, counted, column in (
            (self._motion, (new_row | run_starts(stops)) & (period != NO_PERIOD), cells * PERIODS + period),
            (self._geo, new_row | run_starts(stops >> PERIOD_BITS), cells),
        ):
            chosen = np.flatnonzero(placed & counted)
            tally.add_pairs(row.take(chosen), column.take(chosen), shares_of(owners.take(chosen)))

        new_user = np.flatnonzero(is_new_user)
        self._times.add_users(row.take(new_user), np.bitwise_or.reduceat(masks.take(uses), new_stay.take(new_user)))
        with self._lock:
            self._totals[rows] += np.column_stack([np.diff(np.searchsorted(new_user, stay_ends)), np.diff(ends)])
        return sparse.csr_array((np.ones(len(stay), bool), stay, stay_ends), shape=(len(rows), len(stays.stop)))
