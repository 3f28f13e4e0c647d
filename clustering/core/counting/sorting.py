"""Rows in order, and their runs."""

import numpy as np


def order_by(*columns: np.ndarray) -> np.ndarray:
    """As `np.lexsort`, with the main column first, for whole numbers from 0.

    Sorting is many times as fast as finding an order, so as many columns as fit are packed above each row's number.
    """
    rows = np.arange(len(columns[0]))
    row_bits, order = len(rows).bit_length(), None
    left = [(column, int(column.max(initial=0)).bit_length()) for column in columns]
    if any(row_bits + bits > 63 for _, bits in left):
        return np.lexsort(columns[::-1])
    while left:
        keys, used = rows.copy(), row_bits
        while left and used + left[-1][1] <= 63:
            column, bits = left.pop()
            keys |= np.left_shift(column if order is None else column.take(order), used, dtype=np.int64)
            used += bits
        keys.sort()
        keys &= 2**row_bits - 1
        order = keys if order is None else order.take(keys)
    return rows if order is None else order


def run_starts(*columns: np.ndarray) -> np.ndarray:
    """True for the first of each run of equal rows."""
    first = np.zeros(len(columns[0]), bool)
    first[:1] = True
    for column in columns:
        first[1:] |= column[1:] != column[:-1]
    return first
