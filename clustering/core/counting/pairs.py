"""The records that carry each tag, and each pair of tags."""

from itertools import pairwise

import numpy as np

from clustering.core.counting.lists import Lists
from clustering.core.counting.tally import Tally
from tagstudy.common.compiled import compiled

PAIRS_AT_ONCE = 2**18


class PairTally(Tally):
    """Tags x tags, above the diagonal. Like every table, it has two more rows."""

    def __init__(self, tags: int) -> None:
        super().__init__(tags + 2, tags)
        self._alone = Tally(1, tags + 2)

    @property
    def photos(self) -> np.ndarray:
        return self._alone.matrices()[0].toarray()[0]

    def add_records(self, tagged: Lists) -> None:
        """The head of each list is in no pair."""
        self._alone.add(tagged.items)
        sizes = np.diff(tagged.starts).astype(np.int64) - 1
        pairs = np.cumsum(sizes * (sizes - 1) // 2)
        cuts = np.searchsorted(pairs, np.arange(PAIRS_AT_ONCE, pairs[-1], PAIRS_AT_ONCE))
        for first, end in pairwise(np.unique([0, *cuts, len(sizes)]).tolist()):
            keys = np.empty(pairs[end - 1] - (pairs[first - 1] if first else 0), np.int64)
            self.add(_pairs(tagged.starts[first : end + 1], tagged.items, self.shape[1], keys))


@compiled
def _pairs(starts: np.ndarray, tags: np.ndarray, width: int, keys: np.ndarray) -> np.ndarray:
    size, one = np.uint64(0), np.uint64(1)
    for record in range(len(starts) - 1):
        first, count = starts[record] + one, np.int64(starts[record + 1] - starts[record]) - 1
        earlier, later = first, first + one
        for _ in range(count * (count - 1) // 2):  # two loops would end, and so surprise the processor, more often
            keys[size] = min(tags[earlier], tags[later]) * width + max(tags[earlier], tags[later])
            size, earlier = size + one, earlier + one
            earlier, later = (first, later + one) if earlier == later else (earlier, later)
    return keys
