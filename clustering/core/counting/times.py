"""Users and photos in each period, weekday and hour."""

from threading import Lock

import numpy as np
from scipy import sparse

from clustering.core.bins.periods import HOURS, NO_PERIOD, PERIODS, TIME_BINS, WEEKDAYS
from clustering.core.counting.counts import ALL_PHOTOS, Tables
from clustering.core.counting.shares import WHOLE
from clustering.core.counting.tally import Tally

WEEK = WEEKDAYS * HOURS


def moments_of(records: np.ndarray) -> np.ndarray:
    """One number for each record's period and hour of the week."""
    return records["period"].astype(np.intp) * WEEK + records["hour_of_week"]


def masks_of(moments: np.ndarray) -> np.ndarray:
    """A bit for each of TIME_BINS that a moment is in, so that OR gives all the bins that a user was in."""
    weekday, hour = np.divmod(np.arange(WEEK), HOURS)
    table = 1 << np.arange(PERIODS + 1)[:, None] | 1 << PERIODS + weekday | 1 << PERIODS + WEEKDAYS + hour
    table[NO_PERIOD] = 0
    return table.take(moments)


class TimeTally:
    """Users are counted apart by how many of a scale's bins they were in, which gives their shares too."""

    def __init__(self, rows: int) -> None:
        self._rows = rows
        self._users = {name: Tally(rows * bins, bins) for name, bins in TIME_BINS.items()}
        self._photos = np.zeros((PERIODS + 1) * WEEK, np.int64)
        self._lock = Lock()

    def add_photos(self, moments: np.ndarray) -> None:
        with self._lock:
            self._photos += np.bincount(moments, minlength=len(self._photos))

    def add_users(self, rows: np.ndarray, masks: np.ndarray) -> None:
        """An entry for each user of a row."""
        for name, bins in TIME_BINS.items():
            left = masks.astype(np.int32) & 2**bins - 1
            kinds = rows * bins + np.bitwise_count(left) - 1
            while len(busy := np.flatnonzero(left != 0)):
                left, kinds = left.take(busy), kinds.take(busy)
                below = left - 1
                self._users[name].add_pairs(kinds, np.bitwise_count(below & ~left))  # the lowest bit's place
                left &= below
            masks = masks >> bins

    def tables(self) -> Tables:
        photos = self._photos.reshape(-1, WEEKDAYS, HOURS)[:NO_PERIOD]
        tables: Tables = {}
        for axis, (name, bins) in enumerate(TIME_BINS.items()):
            (counted,) = self._users[name].matrices()
            users, shares = (
                (sparse.kron(sparse.eye_array(self._rows, dtype=np.int64), weights[None], "csr") @ counted).toarray()
                for weights in (np.ones(bins, np.int64), WHOLE // np.arange(1, bins + 1))
            )
            users[ALL_PHOTOS] = photos.sum(axis=tuple({0, 1, 2} - {axis}))
            tables |= {name: sparse.csr_array(users.astype(np.int32)), f"{name}_shares": sparse.csr_array(shares)}
        return tables
