"""Which tags each user used in which month and group, from which any set of tags gets its distinct users.

A visit is all of one user's records in one month, period and group. Users have numbers here, and no names.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np
import polars as pl
from scipy import sparse

from clustering.core.bins.periods import NO_MONTH
from clustering.core.choosing.groups import NO_GROUP
from clustering.core.counting.lists import Lists, offsets
from clustering.core.counting.repeats import MIXER
from clustering.core.counting.sorting import order_by, run_starts
from tagstudy.common.compiled import compiled

# An occasion is one number for a month (since the year 0), a period and a group, in that order.
GROUP_BITS, PERIOD_BITS = 13, 5
SEASONS = ("Dec-Feb", "Mar-May", "Jun-Aug", "Sep-Nov")
SINCE = "since "  # with a year, a part that is 0 before that year and 1 from it on
STORED = ("indices", "ends", "occasions", "sizes")
BREAKDOWNS_KEPT = 6
BANDS_PER_DOUBLING = 4  # of a user's number of tags


class Piece(NamedTuple):
    """The visits of some users, as a shard finds them."""

    tags: np.ndarray  # of each visit, end to end. Each list starts with the tag after the vocabulary's last
    lengths: np.ndarray  # by visit: of its list
    occasions: np.ndarray  # by visit
    sizes: np.ndarray  # by user: how many visits
    marks: np.ndarray  # by user: a hash of their visits

    @classmethod
    def of(cls, stays: Lists, rows: np.ndarray, users: np.ndarray, occasions: np.ndarray, tags: int) -> "Piece":
        """The list `rows[i]` of `stays` belongs to `users[i]` on `occasions[i]`."""
        order = order_by(users, occasions)
        users, occasions = users.take(order), occasions.take(order)
        is_first = run_starts(users, occasions)
        visits = stays.take(rows.take(order)).joined(is_first).distinct(tags, tags + 1)
        occasions, firsts = occasions[is_first].view(np.uint64), np.flatnonzero(run_starts(users[is_first]))
        of_tag = np.append(np.random.default_rng(0).integers(2**63, size=tags, dtype=np.uint64), np.uint64(0))
        marks = np.add.reduceat(of_tag.take(visits.items), visits.starts[:-1]) + occasions
        for _ in range(2):
            marks *= MIXER
            marks ^= marks >> 32
        sizes = np.diff(firsts, append=len(marks))
        return cls(visits.items.copy(), np.diff(visits.starts), occasions, sizes, np.add.reduceat(marks, firsts))

    @classmethod
    def joined(cls, pieces: Sequence["Piece"]) -> "Piece":
        if len(pieces) == 1:
            return pieces[0]
        none = (np.empty(0, each) for each in (np.uint16, np.uint32, np.uint64, np.intp, np.uint64))
        return cls(*map(np.concatenate, zip(none, *pieces, strict=True)))

    def in_order(self, tags: int) -> "Visits":
        """Users are numbered by their marks, since their codes depend on the order in which rows were read."""
        order = np.argsort(self.marks)
        sizes = self.sizes.take(order)
        rows = np.repeat(offsets(self.sizes).take(order).astype(np.intp) - offsets(sizes)[:-1], sizes)
        rows += np.arange(len(rows))
        visits, ends = Lists(offsets(self.lengths), self.tags).transposed(rows, tags)
        of_tags = sparse.csr_array((np.ones(len(visits), bool), visits, ends), shape=(tags, len(rows)))
        return Visits(of_tags, self.occasions.take(rows), sizes.astype(np.int32))


def occasions_of(months: np.ndarray, periods: np.ndarray, groups: np.ndarray) -> np.ndarray:
    return (months.astype(np.int64) << PERIOD_BITS | periods) << GROUP_BITS | groups


@dataclass(frozen=True, eq=False)
class Visits:
    of_tags: sparse.csr_array  # tags x visits, which are ordered by user and occasion
    occasions: np.ndarray  # by visit
    sizes: np.ndarray  # by user: how many visits
    _breakdowns: dict[tuple[str, ...], "Breakdown"] = field(default_factory=dict, repr=False)

    @classmethod
    def joined(cls, several: Sequence["Visits"]) -> "Visits":
        if len(several) == 1:
            return several[0]
        return cls(
            sparse.hstack([visits.of_tags for visits in several], format="csr"),
            np.concatenate([visits.occasions for visits in several]),
            np.concatenate([visits.sizes for visits in several]),
        )

    def arrays(self, prefix: str) -> dict[str, np.ndarray]:
        parts = self.of_tags.indices, self.of_tags.indptr, self.occasions, self.sizes
        return {f"{prefix}.{name}": part for name, part in zip(STORED, parts, strict=True)}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, np.ndarray], prefix: str) -> "Visits":
        indices, ends, occasions, sizes = (arrays[f"{prefix}.{name}"] for name in STORED)
        shape = len(ends) - 1, len(occasions)
        return cls(sparse.csr_array((np.ones(len(indices), bool), indices, ends), shape=shape), occasions, sizes)

    def users(self) -> np.ndarray:
        """By visit."""
        return np.repeat(np.arange(len(self.sizes), dtype=np.int32), self.sizes)

    @cached_property
    def distinct_occasions(self) -> tuple[pl.Series, np.ndarray]:
        """Each occasion once, and each visit's place among them."""
        occasions = pl.Series("occasion", self.occasions)
        distinct = occasions.unique()
        places = pl.int_range(len(distinct), dtype=pl.Int32, eager=True)
        return distinct, occasions.replace_strict(distinct, places, return_dtype=pl.Int32).to_numpy()

    def by(self, *parts: str) -> "Breakdown":
        """Users by group, year, season, month, period or SINCE. A visit that lacks one of the parts is left out."""
        if (found := self._breakdowns.get(parts)) is None:
            if len(self._breakdowns) >= BREAKDOWNS_KEPT:
                self._breakdowns.clear()
            found = self._breakdowns[parts] = Breakdown(self, parts)
        return found


class Breakdown:
    """`keys` has a sorted row for each combination that has a user, and `everyone` has its number of users.

    Groups count from 1, months from 1, and seasons and periods from 0.
    """

    def __init__(self, visits: Visits, parts: Sequence[str]) -> None:
        self._of_tags = visits.of_tags
        occasions, place_of_visit = visits.distinct_occasions
        known = occasions.to_frame().with_row_index().with_columns(_part(name) for name in parts).drop_nulls(parts)
        self.keys = known.select(parts).unique().sort(parts) if parts else pl.DataFrame()
        rows = self.keys.height if parts else 1
        row_of_occasion = np.full(len(occasions), rows, np.min_scalar_type(rows))
        row_of_occasion[known["index"]] = known.select(pl.struct(parts).rank("dense") - 1).to_series() if parts else 0
        row, user, users = row_of_occasion.take(place_of_visit), visits.users(), len(visits.sizes)
        # A pair is a user in one row. Pairs are numbered row by row, so a row's users are a stretch of them.
        if (rows + 1) * users > 2 * len(row):
            order = np.argsort(row, kind="stable")
            row, pair = row.take(order), np.empty(len(row), np.uint32)
            is_first = run_starts(row, user.take(order))
            pair[order] = np.cumsum(is_first, dtype=np.uint32) - 1
            self._edges, self._pairs = np.searchsorted(row[is_first], np.arange(rows + 1)), int(is_first.sum())
        else:
            pair = row * np.uint32(users) + user.view(np.uint32)
            self._edges, self._pairs = np.arange(rows + 1) * users, (rows + 1) * users
        self._pair_of_visit = pair
        self.everyone = self._count(np.array([0, len(pair)]), np.arange(len(pair), dtype=np.int32), [0])

    def users(self, tags: Sequence[int] | np.ndarray) -> np.ndarray:
        """For each row of `keys`, how many users used any of these tags."""
        return self._count(self._of_tags.indptr, self._of_tags.indices, tags)

    def expected(self, tags: Sequence[int] | np.ndarray) -> np.ndarray:
        """What `users` would be if people who add equally many tags used these equally often in every row."""
        band, people = self._bands
        pairs = np.sort(self._pair_of_visit.take(self._of_tags[np.asarray(tags)].indices))
        used = pairs.compress(run_starts(pairs))  # np.unique hashes, which is several times slower here
        users = np.bincount(band.take(used[used < len(band)]), minlength=people.shape[1])
        return people @ (users / people.sum(axis=0).clip(1))

    @cached_property
    def _bands(self) -> tuple[np.ndarray, np.ndarray]:
        """Each pair's band, by its number of different tags, and the pairs in each row and band."""
        visits, rows = len(self._pair_of_visit), len(self._edges) - 1
        arrays = np.ones(visits, bool), self._pair_of_visit.view(np.int32), np.arange(visits + 1, dtype=np.int32)
        by_pair = self._of_tags @ sparse.csr_array(arrays, shape=(visits, self._pairs))
        tags = np.bincount(by_pair.indices, minlength=self._pairs)[: self._edges[-1]]
        band = (BANDS_PER_DOUBLING * np.log2(1 + tags)).astype(np.intp)
        row, bands = np.repeat(np.arange(rows), np.diff(self._edges)), band.max(initial=0) + 1
        return band, np.bincount(row * bands + band, minlength=rows * bands).reshape(rows, bands)

    def _count(self, starts: np.ndarray, visits: np.ndarray, lists: Sequence[int] | np.ndarray) -> np.ndarray:
        rows = np.arange(len(starts) - 1)[np.asarray(lists, np.intp)]
        spans = starts.take(rows).astype(np.uint64), starts.take(rows + 1).astype(np.uint64)
        return _count_users(*spans, visits, self._pair_of_visit, self._edges, np.zeros(self._pairs, bool))


def load_compiled() -> None:
    """Pages count users, and the first of them should not wait for Numba."""
    spans = np.empty(0, np.uint64)
    _count_users(spans, spans, np.empty(0, np.int32), np.empty(0, np.uint32), np.zeros(1, np.intp), np.empty(0, bool))


@compiled
def _count_users(
    starts: np.ndarray,
    ends: np.ndarray,
    visits: np.ndarray,
    pair_of_visit: np.ndarray,
    edges: np.ndarray,
    seen: np.ndarray,
) -> np.ndarray:
    for span in range(len(starts)):
        for place in range(starts[span], ends[span]):
            seen[pair_of_visit[np.uint32(visits[place])]] = True
    users = np.empty(len(edges) - 1, np.int64)
    for row in range(len(users)):
        count = np.uint32(0)
        for pair in range(np.uint64(edges[row]), np.uint64(edges[row + 1])):
            count = np.uint32(count + seen[pair])
        users[row] = count
    return users


def _part(name: str) -> pl.Expr:
    """From the column `occasion`; null where it is not known."""
    occasion = pl.col("occasion").cast(pl.Int64)
    group, month = occasion % 2**GROUP_BITS, occasion // 2 ** (GROUP_BITS + PERIOD_BITS)
    if name == "group":
        return pl.when(group != NO_GROUP).then(group).alias(name)
    if name.startswith(SINCE):
        return pl.when(month != NO_MONTH).then(month // 12 >= int(name.removeprefix(SINCE))).cast(pl.Int64).alias(name)
    values = {
        "year": month // 12,
        "season": (month + 1) % 12 // 3,
        "month": month % 12 + 1,
        "period": occasion // 2**GROUP_BITS % 2**PERIOD_BITS,
    }
    return pl.when(month != NO_MONTH).then(values[name]).alias(name)
