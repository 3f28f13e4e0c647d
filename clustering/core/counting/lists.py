"""Many short lists of codes, such as the tags of each record, laid end to end."""

from typing import NamedTuple

import numpy as np

from tagstudy.common.compiled import compiled
from tagstudy.common.errors import InputError

SHORT = np.uint64(16)  # items
MOST_ITEMS = 2**32 - 1


def offsets(sizes: np.ndarray) -> np.ndarray:
    """Where each of several lists starts when they are laid end to end, and where the last one ends."""
    return _checked(*_offsets(sizes.astype(np.uint32)))


def _checked(starts: np.ndarray, items: int) -> np.ndarray:
    if items > MOST_ITEMS:
        raise InputError(f"Over {MOST_ITEMS:,} uses of tags would be held at once. Use fewer records, or fewer --tags.")
    return starts


class Lists(NamedTuple):
    """List `i` is `items[starts[i]:starts[i + 1]]`. Both arrays are unsigned, which the loops index fastest."""

    starts: np.ndarray
    items: np.ndarray

    def recoded(self, new_code: np.ndarray) -> "Lists":
        return Lists(self.starts, _recode(self.items, new_code, np.empty(len(self.items), new_code.dtype)))

    def take(self, rows: np.ndarray) -> "Lists":
        firsts, starts, items = _spans(self.starts, rows)
        return Lists(_checked(starts, items), _take(self.items, firsts, starts, np.empty(items, self.items.dtype)))

    def joined(self, is_first: np.ndarray) -> "Lists":
        """One list for each run of lists, which begins where `is_first`."""
        return Lists(self.starts.compress(np.append(is_first, True)), self.items)

    def distinct(self, head: int, codes: int) -> "Lists":
        """Each list has each item once, and starts with `head` whether or not it had it. All are under `codes`."""
        starts, items = np.empty_like(self.starts), np.empty(len(self.items) + len(self.starts), self.items.dtype)
        _distinct(*self, head, np.zeros(codes, np.uint32), starts, items)
        return Lists(starts, items[: starts[-1]])

    def transposed(self, rows: np.ndarray, codes: int) -> tuple[np.ndarray, np.ndarray]:
        """For each code under `codes`, the ascending places in `rows` of the lists that hold it, as SciPy takes them.

        `rows` names every list once.
        """
        places, ends = _transpose(*self, rows, codes)
        return places, ends.astype(np.int32 if len(places) < 2**31 else np.int64)


@compiled
def _offsets(sizes: np.ndarray) -> tuple[np.ndarray, int]:
    starts, end = np.empty(len(sizes) + 1, np.uint32), 0
    starts[0] = 0
    for row in range(len(sizes)):
        end += sizes[row]
        starts[row + 1] = end
    return starts, end


@compiled
def _spans(starts: np.ndarray, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray, int]:
    """Where these lists start, before and after they are taken, and how many items they have."""
    firsts, new_starts, end = np.empty(len(rows), np.uint32), np.empty(len(rows) + 1, np.uint32), 0
    new_starts[0] = 0
    for place in range(len(rows)):
        row = np.uint64(rows[place])
        end += starts[row + np.uint64(1)] - starts[row]
        firsts[place], new_starts[place + 1] = starts[row], end
    return firsts, new_starts, end


@compiled
def _recode(items: np.ndarray, new_code: np.ndarray, recoded: np.ndarray) -> np.ndarray:
    for place in range(len(items)):
        recoded[place] = new_code[items[place]]
    return recoded


@compiled
def _take(items: np.ndarray, firsts: np.ndarray, starts: np.ndarray, taken: np.ndarray) -> np.ndarray:
    for row in range(len(firsts)):
        source, target, size = firsts[row], starts[row], starts[row + 1] - starts[row]
        if size <= SHORT and source + SHORT <= len(items) and target + SHORT <= len(taken):
            for step in range(SHORT):  # a fixed number is one instruction, and the next list overwrites the excess
                taken[target + step] = items[source + step]
        else:
            for step in range(size):
                taken[target + step] = items[source + step]
    return taken


@compiled
def _distinct(
    starts: np.ndarray, items: np.ndarray, head: int, last_list: np.ndarray, new_starts: np.ndarray, kept: np.ndarray
) -> None:
    size = np.uint64(0)
    for row in range(1, len(starts)):
        new_starts[row - 1], kept[size], last_list[head] = size, head, row
        size += np.uint64(1)
        for place in range(starts[row - 1], starts[row]):
            item = items[place]
            kept[size] = item  # overwritten unless it is new, which is quicker than `if`
            size += np.uint64(last_list[item] != row)
            last_list[item] = row
    new_starts[-1] = size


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
