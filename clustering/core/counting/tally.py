"""Counting (row, column) pairs, packed into one integer each."""

from operator import add
from threading import Lock

import numpy as np
from scipy import sparse

from tagstudy.common.compiled import compiled

DENSE_CELLS = 2**24
BUFFERED_KEYS = 2**24
WEIGHT_BITS = 20
NO_WEIGHTS = np.empty(0, np.uint32)


class Tally:
    """A matrix of counts that several threads can add to. A key is `row * width + column`, as an int64.

    A small matrix is dense. For a large one it gathers keys, sorts them and counts their runs.
    One that is `weighted` also sums a uint32, of at most WEIGHT_BITS, that comes with each key.
    """

    def __init__(self, rows: int, width: int, *, weighted: bool = False) -> None:
        self.shape, self._weighted = (rows, width), weighted
        self._is_dense = rows * width <= DENSE_CELLS // (8 if weighted else 1)  # weights take room
        cells = rows * width * self._is_dense
        self._counts, self._sums = np.zeros(cells, np.int32), np.zeros(cells * weighted, np.int64)
        # Sorting is much faster than finding an order, so a weight goes below its key wherever it fits.
        self._packed_bits = WEIGHT_BITS * (weighted and rows * width < 2 ** (63 - WEIGHT_BITS))
        self._waiting: list[tuple[np.ndarray, np.ndarray]] = []
        self._waiting_keys, self._sorted = 0, list[sparse.csr_array]()
        self._lock = Lock()

    def add(self, keys: np.ndarray, weights: np.ndarray = NO_WEIGHTS) -> None:
        if self._is_dense:
            with self._lock:
                _add_up(keys, weights, self._counts, self._sums)
            return
        held = (keys << WEIGHT_BITS | weights, NO_WEIGHTS) if self._packed_bits else (keys.copy(), weights.copy())
        with self._lock:
            self._waiting.append(held)
            self._waiting_keys += len(keys)
            if self._waiting_keys < max(BUFFERED_KEYS, self._sorted[0].nnz // 2 if self._sorted else 0):
                return
        self._flush()

    def matrices(self) -> list[sparse.csr_array]:
        """The counts, followed by the sums if it is weighted."""
        if not self._is_dense:
            self._flush()
            return self._sorted
        keys = np.flatnonzero(self._counts > 0)
        return self._from_sorted(keys, self._counts.take(keys), self._sums.take(keys if self._weighted else []))

    def _flush(self) -> None:
        with self._lock:
            waiting, self._waiting, self._waiting_keys = self._waiting, [], 0
        if self._sorted and not waiting:
            return
        keys, weights = map(np.concatenate, zip((np.empty(0, np.int64), NO_WEIGHTS), *waiting, strict=True))
        waiting.clear()
        if len(weights):
            order = np.argsort(keys)
            keys, weights = keys.take(order), weights.take(order)
        else:
            keys.sort()
        counted = self._from_sorted(*_count_runs(keys, weights, self._packed_bits))
        with self._lock:
            self._sorted = list(map(add, self._sorted, counted)) if self._sorted else counted

    def _from_sorted(self, keys: np.ndarray, counts: np.ndarray, sums: np.ndarray) -> list[sparse.csr_array]:
        rows, width = self.shape
        index_type = np.int32 if width < 2**31 else np.int64
        ends = np.searchsorted(keys, np.arange(rows + 1) * width).astype(index_type)
        places = _columns(keys, ends, width, np.empty(len(keys), index_type)), ends
        return [sparse.csr_array((each, *places), shape=self.shape) for each in (counts, sums)[: 1 + self._weighted]]


@compiled
def _add_up(keys: np.ndarray, weights: np.ndarray, counts: np.ndarray, sums: np.ndarray) -> None:
    for key in keys:
        counts[np.uint64(key)] += 1
    for place in range(len(weights)):
        sums[np.uint64(keys[place])] += weights[place]


@compiled
def _columns(keys: np.ndarray, ends: np.ndarray, width: int, columns: np.ndarray) -> np.ndarray:
    for row in range(len(ends) - 1):
        for place in range(ends[row], ends[row + 1]):
            columns[place] = keys[place] - row * width
    return columns


@compiled
def _count_runs(keys: np.ndarray, weights: np.ndarray, packed_bits: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The different keys, which overwrite `keys`, with the count and the sum of each."""
    runs = min(len(keys), 1)
    for place in range(1, len(keys)):
        runs += keys[place] >> packed_bits != keys[place - 1] >> packed_bits
    counts, sums = np.empty(runs, np.int32), np.empty(runs, np.int64)
    run, last, count, total = -1, -1, 0, 0
    for place in range(len(keys)):
        key = keys[place] >> packed_bits
        weight = weights[place] if len(weights) else keys[place] - (key << packed_bits)
        goes_on = key == last
        run, last, count, total = run + 1 - goes_on, key, count * goes_on + 1, total * goes_on + weight
        keys[run], counts[run], sums[run] = key, count, total
    return keys[:runs], counts, sums
