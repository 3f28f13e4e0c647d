"""Small integer codes for texts, the same in every batch."""

from threading import Lock

import numpy as np
import polars as pl

from clustering.core.counting.texts import Texts
from tagstudy.common.compiled import compiled

FREE = -1
FIRST_SLOTS = 2**15


def hashed(users: pl.Series) -> np.ndarray:
    """64 bits for each name."""
    return users.hash(seed=1).to_numpy().view(np.int64)


class Dictionary:
    """Numbers 64-bit hashes from 0 as they arrive, from any thread."""

    def __init__(self) -> None:
        self._size = 0
        self._slots = np.full((FIRST_SLOTS, 2), FREE)  # a hash and its code, by open addressing. At most half are used
        self._lock = Lock()

    def hashes(self) -> np.ndarray:
        """By code."""
        used = self._slots.compress(self._slots[:, 1] != FREE, axis=0)
        hashes = np.empty(self._size, np.int64)
        hashes[used[:, 1]] = used[:, 0]
        return hashes

    def codes(self, hashes: np.ndarray) -> np.ndarray:
        return self.add(hashes)[0]

    def add(self, hashes: np.ndarray) -> tuple[np.ndarray, int, np.ndarray]:
        """Each hash's code; then the first new code, and for it and each later one a place in `hashes`."""
        codes, missed = _first_tries(np.require(hashes, requirements="W"), self._slots)
        rest, found = hashes.take(missed), np.full(len(missed), FREE)
        with self._lock:
            first = self._size
            self._size = _look_up(rest, self._slots, self._size, found)
            while len(found) and found[-1] == FREE:
                larger = np.full((2 * len(self._slots), 2), FREE)
                _look_up(self.hashes(), larger, 0, np.full(self._size, FREE))
                self._slots = larger
                self._size = _look_up(rest, self._slots, self._size, found)
            places = np.empty(self._size - first, np.intp)
        codes[missed], is_new = found, found >= first
        places[found[is_new] - first] = missed[is_new]
        return codes, first, places


class Spellings:
    """Numbers texts, which are told apart by their hashes. Code 0 is the empty text, which is no tag."""

    def __init__(self) -> None:
        self._dictionary, self._texts = Dictionary(), dict[int, pl.Series]()
        self.codes(Texts.of(pl.Series([""])))

    def codes(self, texts: Texts) -> np.ndarray:
        codes, first, new = self._dictionary.add(texts.hashes())
        if len(new):
            self._texts[first] = texts.gather(new)
        return codes

    def texts(self) -> pl.Series:
        """By code."""
        return pl.concat([self._texts[first] for first in sorted(self._texts)], rechunk=True)


@compiled
def _first_tries(hashes: np.ndarray, slots: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The codes of the hashes that are in their first slot, as most are, and the places of the others.

    It needs no lock: a slot that another thread has half written gives FREE.
    """
    codes, last = np.empty(len(hashes), np.int32), len(slots) - 1
    for place in range(len(hashes)):
        slot = np.uint64(hashes[place] & last)
        codes[place] = slots[slot, 1] | FREE * (slots[slot, 0] != hashes[place])  # without `if`, many go at once
    missed, size = np.empty(len(hashes), np.int32), 0
    for place in range(len(hashes)):
        if codes[place] == FREE:
            missed[size] = place
            size += 1
    return codes, missed[:size]


@compiled
def _look_up(hashes: np.ndarray, slots: np.ndarray, size: int, codes: np.ndarray) -> int:
    """Fills the `codes` that are FREE, until half of the slots are used. Returns how many are."""
    last = len(slots) - 1
    for place in range(len(hashes)):
        if codes[place] != FREE:
            continue
        slot = hashes[place] & last
        while slots[slot, 1] != FREE and slots[slot, 0] != hashes[place]:
            slot = (slot + 1) & last
        if slots[slot, 1] == FREE:
            if 2 * size >= len(slots):
                break
            slots[slot, 0], slots[slot, 1] = hashes[place], size
            size += 1
        codes[place] = slots[slot, 1]
    return size
