"""A cluster's peaks and extent, and the names of their places."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from clustering.core.counting.counts import Counts
from clustering.core.geography.globe import KM_PER_DEGREE, direction, distance_text, km_between, wrapped
from clustering.core.geography.layer import Layer
from clustering.core.geography.towns import town_near

EXTENT = 0.8  # The share of the weight in a cluster's extent.
BULK = 2 / 3  # The share that its words must cover.
MOST_PEAKS, NAMED_PEAKS = 5, 3
LOWEST_PEAK = 0.2  # of the highest
FOOT = 2.5  # cells around a peak that belong to it
COMPACT = 1 / 8  # of the map's longer side: a larger radius says little
SHARED_CELL = 0.25  # A layer's area with this share of a cell's users is named with the others there.


class Site(NamedTuple):
    """The busiest spot of a cell."""

    lat: float
    lon: float
    name: str
    short_name: str
    relation: str  # to what is named: "near", or such as "40 km north of"


class Peak(NamedTuple):
    site: Site
    height: float  # over the highest's
    share: float  # of the weight, with the cells around it


@dataclass(frozen=True)
class Where:
    words: str = ""
    peaks: list[Peak] = field(default_factory=list)  # highest first
    radius_km: float | None = None  # around the highest peak, holding the BULK
    extent: np.ndarray = field(default_factory=lambda: np.zeros(0, int))  # cells
    is_local: bool = False  # whether a few places hold the BULK


class Atlas:
    """A run's cells, and what they are called."""

    def __init__(self, counts: Counts, layer: Layer | None, *, equal_area: bool) -> None:
        self.lat, self.lon, self.height = (counts.cells[name].to_numpy() for name in ("lat", "lon", "size"))
        squeeze = np.cos(np.radians(self.lat)).clip(0.05)
        self.width = self.height / squeeze if equal_area else self.height
        self._spots, self._layer = counts.spots, layer
        south, north, west, east = counts.frame
        across = max(north - south, (east - west) * np.cos(np.radians(south + north) / 2))
        self._compact_km = min(across * COMPACT, 5) * KM_PER_DEGREE
        self._sites: dict[int, Site] = {}

    def where(self, cells: np.ndarray, heights: np.ndarray, weights: np.ndarray) -> Where:
        """`heights` are the centroid's, as pictured. In `weights` each tag counts alike, however widely it is used."""
        if not len(cells):
            return Where()
        order = np.lexsort((cells, -heights.round(12)))
        cells, heights, weights = cells[order], heights[order] / heights.max(), weights[order] / weights.sum()
        lat, lon, side = self.lat[cells], self.lon[cells], self.height[0] * KM_PER_DEGREE
        peaks, free, from_highest = list[Peak](), np.ones(len(cells), bool), np.zeros(0)
        while len(peaks) < MOST_PEAKS and free.any() and heights[top := free.argmax()] >= LOWEST_PEAK:
            km = km_between(lat[top], lon[top], lat, lon)
            foot, from_highest = free & (km <= FOOT * side), from_highest if peaks else km
            peaks.append(Peak(self.site(int(cells[top])), heights[top], weights[foot].sum()))
            free &= ~foot
        outwards = np.argsort(from_highest, kind="stable")
        radius = float(from_highest[outwards[_enough(weights[outwards], BULK) - 1]] + side * 0.6)
        words, is_local = _words(peaks, radius, radius <= max(self._compact_km, (FOOT + 0.6) * side))
        return Where(words, peaks, radius, cells[: _enough(weights, EXTENT)], is_local)

    def layer_notes(self) -> list[str]:
        """A layer of another part of the world, or with its coordinates swapped, would otherwise just not show."""
        if not self._layer or not len(self.lat):
            return []
        west, south, east, north = self._layer.bounds.T
        lat, lon, side = self.lat, wrapped(self.lon), self.width.max()
        across = (east + side >= lon.min()) & (west - side <= lon.max()) | (east > 180) | (west < -180)
        if (across & (north + side >= lat.min()) & (south - side <= lat.max())).any():
            return []
        return [f"No feature of {self._layer.title} lies near the records. Check that its longitudes come first."]

    def site(self, cell: int) -> Site:
        if cell not in self._sites:
            self._sites[cell] = self._site(cell)
        return self._sites[cell]

    def _site(self, cell: int) -> Site:
        lat, lon, side = float(self.lat[cell]), float(self.lon[cell]), float(self.height[cell] * KM_PER_DEGREE)
        names, spots = [], self._spots
        if spots and len(inside := spots.in_cell(lat, lon, self.height[cell], self.width[cell])):
            busiest = inside[spots.users[inside].argmax()]
            lat, lon = float(spots.lat[busiest]), float(spots.lon[busiest])
            if self._layer:
                features = self._layer.locate(spots.lat[inside], spots.lon[inside])
                shares = np.bincount(features + 1, spots.users[inside])[1:] / spots.users[inside].sum()
                order = np.argsort(-shares, kind="stable")[: np.count_nonzero(shares >= SHARED_CELL)]
                names = [self._layer.names[feature] for feature in order if self._layer.names[feature]]
        lat, lon = round(lat, 5), round(float(wrapped(lon)), 5)
        if self._layer and (name := " / ".join(dict.fromkeys(names)) or self._layer.nearest(lat, lon, side * 0.75)):
            return Site(lat, lon, name, name, "near")
        town = town_near(lat, lon, side * 0.4)
        km = float(km_between(lat, lon, town.lat, town.lon))
        away = f"{distance_text(km)} {direction(town.lat, town.lon, lat, lon)} of"
        return Site(lat, lon, town.full_name, town.name, "near" if km <= side * 0.4 else away)


def _enough(weights: np.ndarray, share: float) -> int:
    """How many of the first weights it takes to reach the share."""
    return min(int(np.searchsorted(np.cumsum(weights), share - 1e-9)) + 1, len(weights))


def _words(peaks: list[Peak], radius: float, is_compact: bool) -> tuple[str, bool]:
    needed = _enough(shares := np.array([peak.share for peak in peaks[:NAMED_PEAKS]]), BULK)
    highest, *lower = (peak.site for peak in peaks[:needed])
    first, region = f"{highest.relation} {highest.name}", highest.name.removeprefix(highest.short_name)
    others = [f"{site.relation} {site.name.removesuffix(region)}" for site in lower if site.name != highest.name]
    if is_compact:
        words = f"{first}, within {distance_text(radius)}"
    elif shares.sum() >= BULK - 1e-9:
        words = "; also ".join(dict.fromkeys([first, *others]))
    else:
        return f"Widespread, with its highest peak {first}", False
    return words[0].upper() + words[1:], True
