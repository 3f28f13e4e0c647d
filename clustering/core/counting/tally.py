"""Counting (row, column) pairs, packed into one integer each."""

import math
from operator import iadd
from threading import Lock
from typing import Any

import numpy as np
from scipy import sparse

from clustering.core.counting.buckets import run_starts

DENSE_CELLS = 2**24
BUFFERED_KEYS = 2**23
WEIGHT_BITS = 20


class Tally:
    """A matrix of counts that several threads can add to. A key is `row * width + column`, of type `key_type`.

    It gathers keys, and adds them to a dense matrix if that is small. Otherwise it sorts them and counts their runs.
    One that is `weighted` also sums a whole number, of at most WEIGHT_BITS, that comes with each pair.
    """

    def __init__(self, rows: int, width: int, *, weighted: bool = False) -> None:
        self.shape = rows, width
        types = [np.int32, np.int64] if weighted else [np.int32]  # of the counts, and of the sums
        self.key_type: type[np.signedinteger] = np.int32 if rows * width < 2**31 else np.int64
        self._is_dense = rows * width <= DENSE_CELLS // (8 if weighted else 1)  # weights take room
        self._sums: list[Any] = [sparse.csr_array(self.shape, dtype=each) for each in types]
        self._is_empty = True
        self._waiting: list[tuple[np.ndarray, Any]] = []
        self._waiting_keys = 0
        self._lock = Lock()

    def add_pairs(self, rows: np.ndarray, columns: np.ndarray, weights: np.ndarray | None = None) -> None:
        """The two arrays broadcast against each other."""
        keys = rows.astype(self.key_type, copy=False) * self.shape[1] + columns.astype(self.key_type, copy=False)
        self._add(keys.ravel(), weights)

    def _add(self, keys: np.ndarray, weights: np.ndarray | None) -> None:
        with self._lock:
            self._waiting.append((keys, weights))
            self._waiting_keys += len(keys)
            if self._waiting_keys < self._enough():
                return
        self._flush()

    def _enough(self) -> int:
        """So many keys are worth a pass over the whole matrix."""
        usual = BUFFERED_KEYS // len(self._sums)
        return min(usual, math.prod(self.shape)) if self._is_dense else max(usual, self._sums[0].nnz // 2)

    def _flush(self) -> None:
        with self._lock:
            waiting, self._waiting, self._waiting_keys = self._waiting, [], 0
        if not waiting:
            return
        keys = np.concatenate([keys for keys, _ in waiting])
        weights = None if waiting[0][1] is None else np.concatenate([weights for _, weights in waiting])
        waiting.clear()
        counted = self._densely(keys, weights) if self._is_dense else self._by_sorting(keys, weights)
        with self._lock:
            self._sums = counted if self._is_empty else list(map(iadd, self._sums, counted))
            self._is_empty = False

    def _densely(self, keys: np.ndarray, weights: np.ndarray | None) -> list[Any]:
        """SciPy sums repeated entries as `np.add.at` would, but lets other threads run meanwhile."""
        values = [np.ones(len(keys), np.int32), *([] if weights is None else [weights.astype(np.int64)])]
        ends, shape = np.array([0, len(keys)], np.int32), (1, math.prod(self.shape))
        return [sparse.csr_array((each, keys, ends), shape=shape).toarray()[0] for each in values]

    def _by_sorting(self, keys: np.ndarray, weights: np.ndarray | None) -> list[Any]:
        if weights is None:
            keys.sort()
        elif math.prod(self.shape) < 2 ** (63 - WEIGHT_BITS):  # sorting is much faster than finding an order
            keys = keys.astype(np.int64, copy=False) << WEIGHT_BITS | weights
            keys.sort()
            weights = keys & 2**WEIGHT_BITS - 1
            keys >>= WEIGHT_BITS
        else:
            order = np.argsort(keys)
            keys, weights = keys.take(order), weights.take(order)
        starts = np.flatnonzero(run_starts(keys))
        values = [np.diff(starts, append=len(keys)).astype(np.int32)]
        if weights is not None:
            values.append(np.add.reduceat(weights, starts, dtype=np.int64))
        return self._from_sorted(keys.take(starts), values)

    def _from_sorted(self, keys: np.ndarray, values: list[np.ndarray]) -> list[sparse.csr_array]:
        rows, width = self.shape
        index_type = np.int32 if width < 2**31 else np.int64
        ends = np.searchsorted(keys, np.arange(rows + 1, dtype=keys.dtype) * width).astype(index_type)
        columns = (keys - keys // width * width).astype(index_type, copy=False)
        return [sparse.csr_array((each, columns, ends), shape=self.shape) for each in values]

    def matrices(self) -> list[sparse.csr_array]:
        """The counts, followed by the sums if it is weighted."""
        self._flush()
        if self._is_empty or not self._is_dense:
            return self._sums
        keys = np.flatnonzero(self._sums[0] > 0)
        return self._from_sorted(keys, [each.take(keys) for each in self._sums])
