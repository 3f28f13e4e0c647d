"""One vote for each user of a tag, divided evenly among the bins in which they used it.

A user who was in ten cells is one observation, not ten. Shares are whole numbers, so they add up in any order.
"""

import numpy as np

from clustering.core.counting.lists import Lists
from clustering.core.counting.tally import Tally
from tagstudy.common.compiled import compiled

WHOLE = 720_720  # one user. Every number up to 16 divides it
NO_BIN = -1
FEW_BINS = 32


class UserTally(Tally):
    """Tags x bins of distinct users, and of their shares."""

    def __init__(self, tags: int, bins: int) -> None:
        super().__init__(tags, bins, weighted=True)

    def add_users(self, tags: Lists, is_new_user: np.ndarray, bins: np.ndarray) -> None:
        """Each list is in a bin, or NO_BIN. A user's lists all come in one call, and stand together.

        Unless there are FEW_BINS at most, those of a user in one bin must stand together too.
        """
        self.add(*_shares(*tags, is_new_user, bins.astype(np.int64, copy=False), *self.shape))


@compiled
def _shares(
    starts: np.ndarray, tags: np.ndarray, is_new_user: np.ndarray, bins: np.ndarray, rows: int, width: int
) -> tuple[np.ndarray, np.ndarray]:
    """A key for each different user, tag and bin, and its share."""
    keys, shares = np.empty(len(tags) + 1, np.int64), np.empty(len(tags) + 1, np.uint32)
    tag_of, bins_of_tag = np.empty(len(tags) + 1, np.uint16), np.zeros(rows, np.uint32)
    # With few bins, a turn is a user, and each bin remembers a tag's last turn. With many, it is a user in one bin.
    are_few = width <= FEW_BINS
    last_turn = np.zeros((width if are_few else 1, rows), np.uint32)
    first = size = turn = 0
    for row in range(len(bins)):
        column = bins[row]
        turn += is_new_user[row] or (not are_few and column != bins[row - 1])
        if column != NO_BIN:
            slot = np.uint64(column * are_few)
            for place in range(starts[row], starts[row + 1]):
                tag = tags[place]
                is_new = last_turn[slot, tag] != turn
                last_turn[slot, tag] = turn
                keys[size], tag_of[size] = tag * width + column, tag  # overwritten unless it is new
                bins_of_tag[tag] += is_new
                size += is_new
        if row + 1 == len(bins) or is_new_user[row + 1]:
            for entry in range(first, size):
                shares[entry] = max(WHOLE / bins_of_tag[tag_of[entry]], 1)
            for entry in range(first, size):
                bins_of_tag[tag_of[entry]] = 0
            first = size
    return keys[:size], shares[:size]
