"""Many short lists of codes, such as the tags of each record, laid end to end."""

from typing import NamedTuple

import numpy as np

from tagstudy.common.compiled import compiled


def offsets(sizes: np.ndarray) -> np.ndarray:
    """Where each of several lists starts when they are laid end to end, and where the last one ends."""
    starts = np.zeros(len(sizes) + 1, np.uint32)
    np.cumsum(sizes, out=starts[1:], dtype=np.uint32)
    return starts


class Lists(NamedTuple):
    """List `i` is `items[starts[i]:starts[i + 1]]`. Both arrays are unsigned, which the loops index fastest."""

    starts: np.ndarray
    items: np.ndarray

    def take(self, rows: np.ndarray) -> "Lists":
        starts = offsets(np.diff(self.starts).take(rows))
        return Lists(starts, _take(*self, rows, np.empty(starts[-1], self.items.dtype)))

    def united(self, rows: np.ndarray, is_first: np.ndarray, new_code: np.ndarray, head: int, codes: int) -> "Lists":
        """One list for each run of `rows`, which begins where `is_first`. It has each `new_code[item]` once.

        Every list starts with `head`, whether or not an item has that code. All the new codes are under `codes`.
        """
        sizes = np.diff(self.starts).take(rows)
        items = np.empty(int(sizes.sum()) + len(rows) + 1, new_code.dtype)
        starts = _unite(*self, rows, is_first, new_code, head, np.zeros(codes, np.uint32), items)
        return Lists(starts, items[: starts[-1]])

    def transposed(self, rows: np.ndarray, codes: int) -> tuple[np.ndarray, np.ndarray]:
        """For each code under `codes`, the ascending places in `rows` of the lists that hold it, as SciPy takes them.

        `rows` names every list once.
        """
        places, ends = _transpose(*self, rows, codes)
        return places, ends.astype(np.int32 if len(places) < 2**31 else np.int64)


@compiled
def _take(starts: np.ndarray, items: np.ndarray, rows: np.ndarray, taken: np.ndarray) -> np.ndarray:
    size = 0
    for row in rows:
        for place in range(starts[row], starts[row + 1]):
            taken[size] = items[place]
            size += 1
    return taken


@compiled
def _unite(
    starts: np.ndarray,
    items: np.ndarray,
    rows: np.ndarray,
    is_first: np.ndarray,
    new_code: np.ndarray,
    head: int,
    last_list: np.ndarray,
    united: np.ndarray,
) -> np.ndarray:
    new_starts = np.empty(len(rows) + 1, np.uint32)
    lists, size = 0, np.uint64(0)
    for position in range(len(rows)):
        if is_first[position]:
            new_starts[lists], united[size] = size, head
            lists, size = lists + 1, size + np.uint64(1)
            last_list[head] = lists
        for place in range(starts[rows[position]], starts[rows[position] + 1]):
            code = new_code[items[place]]
            united[size] = code  # overwritten unless it is new, which is quicker than `if`
            size += np.uint64(last_list[code] != lists)
            last_list[code] = lists
    new_starts[lists] = size
    return new_starts[: lists + 1]


@compiled
def _transpose(starts: np.ndarray, items: np.ndarray, rows: np.ndarray, codes: int) -> tuple[np.ndarray, np.ndarray]:
    ends = np.zeros(codes + 2, np.int64)
    for code in items:
        if code < codes:
            ends[code + 2] += 1
    for code in range(codes):
        ends[code + 2] += ends[code + 1]
    places = np.empty(ends[-1], np.int32)
    for position in range(len(rows)):
        for place in range(starts[rows[position]], starts[rows[position] + 1]):
            code = items[place]
            if code < codes:
                places[ends[code + 1]] = position
                ends[code + 1] += 1
    return places, ends[:-1]
