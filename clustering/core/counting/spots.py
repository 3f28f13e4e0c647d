"""Where in their cells the users are. A city's spots trace its streets, and a cell's busiest spot places its peak."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from clustering.core.bins.grid import DEGREE
from clustering.core.counting.sorting import run_starts
from clustering.core.counting.tally import Tally

CITY_CELL = 0.02  # degrees, at most
FINEST = 2500  # grid units, about 25 m. The world then has under 2**SPOT_BITS spots
SPOT_BITS = 40


def spot_side(cell_size: float) -> int:
    """In grid units."""
    return max(round(cell_size * DEGREE / (20 if cell_size <= CITY_CELL else 10)), FINEST)


def _across(side: int) -> int:
    return 360 * DEGREE // side + 1


class SpotTally(Tally):
    """One row of distinct users, with a column for each spot of the world."""

    def __init__(self, cell_size: float) -> None:
        super().__init__(1, 2**SPOT_BITS)
        self._side = spot_side(cell_size)

    def add_places(self, users: np.ndarray, lat: np.ndarray, lon: np.ndarray) -> None:
        """Places are in grid units. A user's records stand together, and all come in one call."""
        row, column = (lat + 90 * DEGREE) // self._side, (lon.astype(np.int64) + 180 * DEGREE) // self._side
        moved = np.flatnonzero(run_starts(users, row, column))
        users, row, column = users.take(moved), row.take(moved), column.take(moved)
        keys = np.cumsum(run_starts(users)) << SPOT_BITS | row.astype(np.int64) * _across(self._side) + column
        keys.sort()
        self.add(keys.compress(run_starts(keys)) & 2**SPOT_BITS - 1)


@dataclass(frozen=True, eq=False)
class Spots:
    """Their centres in degrees, from south to north."""

    lat: np.ndarray
    lon: np.ndarray
    users: np.ndarray
    side: float
    are_of_a_city: bool

    @classmethod
    def of(cls, table: sparse.csr_array, cell_size: float) -> "Spots":
        side = spot_side(cell_size)
        row, column = np.divmod(table.indices, _across(side))
        lat, lon = (row + 0.5) * side / DEGREE - 90, (column + 0.5) * side / DEGREE - 180
        return cls(lat, lon, table.data, side / DEGREE, cell_size <= CITY_CELL)

    def in_cell(self, lat: float, lon: float, height: float, width: float) -> np.ndarray:
        first, end = np.searchsorted(self.lat, [lat - height / 2, lat + height / 2])
        return first + np.flatnonzero((self.lon[first:end] - lon + width / 2) % 360 < width)
