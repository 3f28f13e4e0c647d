"""Stretches of place and time, from one bin to a broad region or half a year, in which a pattern may lie."""

from functools import cached_property
from itertools import product
from typing import NamedTuple

import numpy as np
from scipy import sparse

from clustering.core.bins.periods import PERIODS, TIME_BINS
from clustering.core.counting.counts import Counts
from clustering.core.methods import METHODS
from clustering.core.relating.vectors import row_sums, with_data


class Span(NamedTuple):
    """Along one axis, a window starts at every `step`-th bin and is `steps` steps long."""

    step: int = 1
    steps: int = 1


class Scale(NamedTuple):
    place: Span = Span()
    time: Span = Span()


_YEAR = Span(PERIODS)
_PLACES = [Scale(span) for span in (Span(), Span(1, 2), Span(2, 2), Span(4, 2), Span(8, 2), Span(16, 2))]
_MOTIONS = [
    Scale(time=Span(1, 2)),
    Scale(time=Span(2, 3)),
    Scale(time=_YEAR),
    Scale(Span(4), Span(2, 3)),
    Scale(Span(4), _YEAR),
    Scale(Span(16), Span(2, 3)),
]


def scales_of(method: str) -> list[Scale]:
    """Finest first."""
    if METHODS[method].by_place:
        return _MOTIONS if METHODS[method].time_scale else _PLACES
    return [Scale(time=Span(1, length)) for length in (1, 2, 3, 5, 8, 13) if length < TIME_BINS[method]]


class Windows:
    """A method's votes, which can be summed over the windows of any scale."""

    def __init__(self, counts: Counts, method: str) -> None:
        votes, everyone = counts.votes(method)
        bins = np.flatnonzero(everyone)
        self.method, self.scales = method, scales_of(method)
        self.votes = sparse.csr_array(
            (votes.data, (np.cumsum(everyone > 0, dtype=np.int32) - 1).take(votes.indices), votes.indptr),
            shape=(votes.shape[0], len(bins)),
        )
        self.everyone = everyone[bins]
        self.users = row_sums(votes, votes.data)  # of each tag, with a place or time for this method
        self._distinct = counts.by_bin[method].data
        self._times = TIME_BINS.get(METHODS[method].time_scale or "", 1)
        cell, self._time = np.divmod(bins, self._times)
        self._place = _squares(counts)[:, cell] if METHODS[method].by_place else np.zeros((2, len(bins)), np.int64)

    @cached_property
    def own_squares(self) -> sparse.csr_array:
        """What each user adds to the square of a bin's votes by meeting themself, if its users' shares are even."""
        return with_data(self.votes, np.square(self.votes.data) / self._distinct)

    def at(self, scale: Scale) -> sparse.csr_array:
        """Bins x windows, 1 where the window holds the bin. Times wrap around."""
        north, east = self._place // scale.place.step + scale.place.steps
        time, times = self._time // scale.time.step, -(-self._times // scale.time.step)
        width = east.max(initial=0) + 1
        names = [
            ((north - down) * width + east - left) * times + (time - back) % times
            for down, left, back in product(range(scale.place.steps), range(scale.place.steps), range(scale.time.steps))
        ]
        distinct, window = np.unique(np.column_stack(names).ravel(), return_inverse=True)
        ends = np.arange(0, len(window) + 1, len(names), dtype=np.int32)
        return sparse.csr_array((np.ones(len(window)), window.astype(np.int32), ends), shape=(len(time), len(distinct)))


def _squares(counts: Counts) -> np.ndarray:
    """(2, cells): each cell's row and column on the map."""
    centres = counts.cells.select("lat", "lon").to_numpy().T
    return np.round((centres - centres.min(axis=1, keepdims=True)) / counts.cells["size"][0]).astype(np.int64)
