"""Count the users and photos of one shard."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import product
from pathlib import Path

import numpy as np
from scipy import sparse

from clustering.core import handover
from clustering.core.bins.periods import HOURS, NO_PERIOD, PERIODS, TIME_BINS, WEEKDAYS
from clustering.core.choosing.groups import NO_GROUP
from clustering.core.counting.buckets import Bucket, Encoded, read
from clustering.core.counting.counts import ALL_PHOTOS, Tables, from_arrays, to_arrays
from clustering.core.counting.pairs import PairTally
from clustering.core.counting.plan import Plan
from clustering.core.counting.shares import NO_BIN, UserTally
from clustering.core.counting.sorting import order_by, run_starts
from clustering.core.counting.spots import SpotTally
from clustering.core.counting.tally import Tally
from clustering.core.counting.visits import Piece, occasions_of
from clustering.core.progress import Advance
from tagstudy.common.chunks import in_groups
from tagstudy.common.process_settings import return_freed_memory
from tagstudy.common.threads import in_threads

RECORDS_AT_ONCE = 2**17
METRES_PER_DEGREE = 111_195
WEEK = WEEKDAYS * HOURS


@dataclass
class Counted:
    """A shard's tables and visits, for each fold of users."""

    tables: list[Tables]
    visits: list[Piece]

    def save(self, folder: Path) -> None:
        lists = {f"{n}.{name}": each for n, piece in enumerate(self.visits) for name, each in piece._asdict().items()}
        handover.save_named(to_arrays(self.tables) | lists, folder)

    @classmethod
    def load(cls, folder: Path, emptied: Collection[str] = ()) -> "Counted":
        """`emptied` names tables that will not be used, and so need not be added up."""
        arrays = handover.load_named(folder)
        folds = from_arrays(arrays)
        for tables, name in product(folds, emptied):
            tables[name] = sparse.csr_array(tables[name].shape, dtype=tables[name].dtype)
        return cls(folds, [Piece(*(arrays[f"{n}.{name}"] for name in Piece._fields)) for n in range(len(folds))])


def tally_buckets(plan: Plan, buckets: list[Bucket], advance: Advance) -> Counted:
    """The buckets give up their memory as they are counted."""
    counted, done, were_held = Counted([], []), 0, any(bucket.held for bucket in buckets)
    for fold in range(plan.folds):
        counter = _Counter(plan)
        groups = _grouped([bucket for bucket in buckets if bucket.number % plan.folds == fold])
        for _, group in zip(in_threads(counter.add, groups), groups, strict=True):
            for bucket in group:
                bucket.release()
            done += len(group)
            advance(done / len(buckets))
        counted.visits.append(counter.visits())
        if were_held:
            return_freed_memory()  # the buckets' was in pieces too small for the tables
        counted.tables.append(counter.tables())
    return counted


def _grouped(buckets: list[Bucket]) -> list[Sequence[Bucket]]:
    """Small buckets are counted together: on short arrays the threads would mostly wait for the interpreter."""
    together = max(RECORDS_AT_ONCE * len(buckets) // max(sum(map(len, buckets)), 1), 1)
    return in_groups(buckets, together)


class _Counter:
    """Orders records by user, cell and time, and makes one stay of each run that shares them, as photos come in bursts.

    Every record also gets the tag after the vocabulary's last, whose row so becomes that of ALL_USERS.
    """

    def __init__(self, plan: Plan) -> None:
        tags, grid = len(plan.tags), plan.grid
        self._tags, self._grid, self._plan = tags, grid, plan
        widths = {"motion": grid.count * PERIODS, "geo": grid.count, **TIME_BINS, "anywhere": 1}
        self._users = {name: UserTally(tags + 2, width) for name, width in widths.items()}
        self._photos_by_cell, self._photos_by_time = Tally(1, grid.count), Tally(PERIODS + 1, WEEK)
        self._together, self._spots = PairTally(tags), SpotTally(grid.size)
        self._pieces: list[Piece] = []

    def visits(self) -> Piece:
        """The small pieces are let go, since they break up the memory that the buckets have left free."""
        self._pieces = [Piece.joined(self._pieces)]
        return self._pieces[0]

    def tables(self) -> Tables:
        tallies: dict[str, Tally] = {**self._users, "together": self._together, "spots": self._spots}
        tables: Tables = {}
        for name, (counts, *shares) in zip(
            tallies, in_threads(Tally.matrices, tallies.values(), len(tallies)), strict=True
        ):
            tables |= {name: counts} | {f"{name}_shares": each for each in shares}
        photos = dict.fromkeys(("geo", "geo_shares"), self._photos_by_cell.matrices()[0])
        by_time = self._photos_by_time.matrices()[0].toarray()[:NO_PERIOD].reshape(PERIODS, WEEKDAYS, HOURS)
        for axis, name in enumerate(TIME_BINS):
            photos[name] = sparse.csr_array(by_time.sum(tuple({0, 1, 2} - {axis}), np.int32)[None])
        for name, row in photos.items():
            tables[name] = sparse.vstack([tables[name][:ALL_PHOTOS], row], format="csr")
        del tables["anywhere_shares"]
        totals = np.column_stack([tables.pop("anywhere").toarray(), self._together.photos])
        return tables | {"totals": sparse.csr_array(totals.astype(np.int32))}

    def add(self, buckets: Sequence[Bucket]) -> None:
        encoded = read(*buckets)
        records = encoded.records
        if not len(records):
            return
        user, lat, lon, month, period, hour = (
            np.ascontiguousarray(records[name]) for name in ("user", "lat", "lon", "month", "period", "hour_of_week")
        )
        precise = records["precise"] & (records["metres"] <= self._grid.size * METRES_PER_DEGREE)
        cell = np.where(precise, self._grid.cells(lat * precise, lon), NO_BIN)
        order = order_by(user, cell - NO_BIN, period, hour)
        is_first = run_starts(*(each.take(order) for each in (user, cell, month, period, hour)))
        if self._plan.origin["groups"]:
            is_first[:] = True  # each record has groups of its own
        firsts = order.compress(is_first)

        tagged = encoded.lists().recoded(self._plan.tag_of_code).take(order).distinct(self._tags, self._tags + 1)
        self._together.add_records(tagged)
        stays = tagged.joined(is_first).distinct(self._tags, self._tags + 1)
        is_new_user, bins = run_starts(user.take(firsts)), _bins(*(each.take(firsts) for each in (cell, period, hour)))
        for name, tally in self._users.items():
            tally.add_users(stays, is_new_user, bins[name])
        self._photos_by_cell.add(cell.compress(precise))
        self._photos_by_time.add(period.astype(np.int64) * WEEK + hour)
        placed = order.compress(precise.take(order))
        self._spots.add_places(user.take(placed), lat.take(placed), lon.take(placed))
        members, groups = self._groups(encoded, firsts, precise)
        firsts = firsts.take(members)
        occasions = occasions_of(month.take(firsts), period.take(firsts), groups)
        self._pieces.append(Piece.of(stays, members, user.take(firsts), occasions, self._tags))

    def _groups(self, encoded: Encoded, firsts: np.ndarray, precise: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """A stay for each group that it is in, and the group. A stay that is in none is listed once."""
        rows = np.arange(len(firsts))
        if not self._plan.origin["groups"]:
            return rows, np.full(len(rows), NO_GROUP, np.uint16)
        groups = self._plan.group_of_code.take(encoded.codes)
        found = np.flatnonzero(groups != NO_GROUP)
        members, groups = np.repeat(rows, encoded.records["tags"]).take(found), groups.take(found)
        if self._plan.origin["groups_are_areas"]:
            members, groups = members[precise[members]], groups[precise[members]]
        members = np.argsort(firsts).take(members)  # from records to their stays
        others = np.delete(rows, members)
        return np.append(members, others), np.append(groups, np.full(len(others), NO_GROUP, np.uint16))


def _bins(cell: np.ndarray, period: np.ndarray, hour_of_week: np.ndarray) -> dict[str, np.ndarray]:
    has_time = period != NO_PERIOD
    times = zip(TIME_BINS, (period, *np.divmod(hour_of_week, HOURS)), strict=True)
    return {
        "motion": np.where(has_time & (cell != NO_BIN), cell * PERIODS + period, NO_BIN),
        "geo": cell,
        **{name: np.where(has_time, each.astype(np.int64), NO_BIN) for name, each in times},
        "anywhere": np.zeros(len(cell), np.int64),
    }
