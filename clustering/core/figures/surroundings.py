"""What lets a reader place a map: towns, a scale bar, the researcher's layer and, in a city, the records themselves."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import PathPatch, Polygon
from matplotlib.path import Path
from matplotlib.patheffects import withStroke

from clustering.core.counting.spots import Spots
from clustering.core.figures.base_map import LAND, PIXELS_PER_INCH, BaseMap
from clustering.core.figures.cell_weights import CellWeights
from clustering.core.figures.drawing import LIVE
from clustering.core.figures.labels import fitted, width
from clustering.core.figures.style import INK
from clustering.core.figures.view import View
from clustering.core.geography.globe import KM_PER_DEGREE, distance_text
from clustering.core.geography.layer import TURNS, Layer
from clustering.core.geography.towns import largest_towns

GROUND, GREEN, TOWN = "#5f574a", "#25703f", "#3d4654"
NAME_SIZE = 5.2
NAMES_PER_SQUARE_INCH = 2.6
MOST_TRIED = 200  # of a layer's names
IN_CENTRE = 0.75  # The share of a cluster's weight that must lie in the town centre for its map to show that alone.
Box = tuple[float, float, float, float]  # Left, bottom, right and top, in inches.


@dataclass(frozen=True)
class Surroundings:
    ground: Spots | None = None
    layer: Layer | None = None

    def draw(
        self, page: Axes, base_map: BaseMap, *, names: bool = True, on_top: bool = False, taken: Sequence[Box] = ()
    ) -> None:
        """With `on_top`, the marks don't cover the names. No name is written in a box that is `taken`."""
        edge = Polygon(base_map.corners).get_path(), page.transData
        if self.ground:
            _draw_ground(page, base_map, self.ground)
        if self.layer:
            for path, fill in _layer_paths(self.layer, base_map):
                patch = PathPatch(path, fc=(GREEN, fill), ec=GREEN, lw=0.45, capstyle="round", zorder=0.2)
                page.add_artist(patch).set_clip_path(*edge)
        if names:
            fixed = set(page.get_children())
            _draw_names(page, base_map, self._names(base_map.view), [_draw_scale_bar(page, base_map), *taken])
            for artist in (artist for artist in page.get_children() if artist not in fixed):
                artist.set(zorder=2.5 if on_top else 0.5, gid=LIVE if on_top else None)

    def frame_for(self, places: CellWeights, frame: View) -> View:
        """A city's records crowd into its centre, where a map of the whole city can't tell clusters apart."""
        if self.ground and self._centre.height < frame.height / 2:
            inside = places.weight[self._centre.holds(places.lat, places.lon)]
            if inside.sum() > IN_CENTRE * places.weight.sum():
                return self._centre
        return places.framed(frame)

    @cached_property
    def _centre(self) -> View:
        assert self.ground
        lat, lon, users = self.ground.lat, self.ground.lon, self.ground.users
        lon = (lon - lon[users.argmax()] + 180) % 360 - 180 + lon[users.argmax()]
        (south, north), (west, east) = (
            np.quantile(degrees, [0.12, 0.88], weights=users, method="inverted_cdf") for degrees in (lat, lon)
        )
        least = 200 * self.ground.side
        return View.around((south + north) / 2, (west + east) / 2, max((north - south) * 1.2, least), east - west)

    def _names(self, view: View) -> Iterator[tuple[str, float, float, str]]:
        """Each name, latitude, longitude and colour, the most wanted first."""
        if self.layer:
            lat, lon = self.layer.anchors
            shown = np.flatnonzero(view.holds(lat, lon))
            for feature in shown[np.argsort(-self.layer.areas[shown], kind="stable")][:MOST_TRIED]:
                yield self.layer.names[feature], lat[feature], lon[feature], GREEN
        for town in largest_towns(view.south, view.north, view.west, view.east, 144):
            yield town.name, town.lat, town.lon, TOWN


def _draw_ground(page: Axes, base_map: BaseMap, spots: Spots) -> None:
    view, random = base_map.view, np.random.default_rng(0)
    # Rounded coordinates would show as stripes, so each spot is moved within the usual gap between them.
    lat, lon = (each + random.uniform(-0.5, 0.5, len(each)) * _gap(each, spots.side) for each in (spots.lat, spots.lon))
    size = float(np.clip(72 * spots.side * base_map.height / view.height, 0.7, 2))
    for least_users, alpha in ((1, 0.3), (3, 0.35)):
        shown = view.holds(lat, lon) & (spots.users >= least_users)
        points = base_map.project(view.unwrap(lon[shown]), lat[shown])
        points = points[np.unique((points * PIXELS_PER_INCH).astype(int) @ (1, 2**16), return_index=True)[1]]
        page.plot(*points.T, "o", ms=size * least_users**0.4, mew=0, c=GROUND, alpha=alpha, zorder=0.1, rasterized=True)


def _gap(degrees: np.ndarray, side: float) -> float:
    gaps = np.diff(np.unique(degrees))
    return min(float(np.median(gaps)), 4 * side) if len(gaps) else side


def _layer_paths(layer: Layer, base_map: BaseMap) -> Iterator[tuple[Path, float]]:
    """Areas, lines and points in view, each with the opacity of its fill."""
    import shapely

    view, (west, south, east, north) = base_map.view, layer.bounds.T
    pixel = view.height / (base_map.height * PIXELS_PER_INCH)
    for turn in TURNS:
        shown = (north >= view.south) & (south <= view.north) & (east + turn >= view.west) & (west + turn <= view.east)
        parts = shapely.get_parts(shapely.get_parts(shapely.simplify(layer.shapes[shown], pixel / 2)))
        kinds = shapely.get_dimensions(parts)
        areas = shapely.orient_polygons([*parts[kinds == 2], *shapely.buffer(parts[kinds == 0], 3 * pixel)])
        for lines, fill in ((shapely.get_rings(areas), 0.1), (parts[kinds == 1], 0)):
            if len(lines):
                points, line = shapely.get_coordinates(lines, return_index=True)
                codes = np.where(np.diff(line, prepend=-1) > 0, Path.MOVETO, Path.LINETO)
                yield Path(base_map.project(points[:, 0] + turn, points[:, 1]), codes), fill


def _write(page: Axes, x: float, y: float, text: str, colour: str, side: str = "left") -> None:
    halo = [withStroke(linewidth=1.3, foreground=LAND)]
    page.text(x, y, text, size=NAME_SIZE, color=colour, ha=side, va="center_baseline", path_effects=halo)


def _draw_scale_bar(page: Axes, base_map: BaseMap) -> Box:
    """True from west to east along its own parallel, which a map of a large area names."""
    view = base_map.view
    lat, west = max(view.south + view.height * 0.045, -60), view.west + view.width * 0.025
    km_per_degree = KM_PER_DEGREE * np.cos(np.radians(lat))
    most = view.width * km_per_degree / 5
    km = max(step * 10 ** np.floor(np.log10(most)) for step in (1, 2, 5) if step <= 10 ** (np.log10(most) % 1))
    (left, y), (right, _) = base_map.project(np.array([west, west + km / km_per_degree]), np.array([lat, lat]))
    page.plot([left, left, right, right], [y + 0.03, y, y, y + 0.03], color=INK, linewidth=0.7)
    text = distance_text(km) + (f" at {abs(lat):.0f}°{'N' if lat >= 0 else 'S'}" if view.height > 20 else "")
    _write(page, right + 0.04, y + 0.015, text, INK)
    return left, y - 0.04, right + 0.04 + width(text) * NAME_SIZE / 72, y + 0.07


def _draw_names(
    page: Axes, base_map: BaseMap, names: Iterator[tuple[str, float, float, str]], taken: list[Box]
) -> None:
    """Each beside its dot, on whichever side has room."""
    view, written = base_map.view, {""}
    for name, lat, lon, colour in names:
        if len(written) > NAMES_PER_SQUARE_INCH * base_map.width * base_map.height:
            return
        (left, _), (x, y), (right, _) = base_map.project(
            np.array([view.west, view.unwrap(np.array(lon)), view.east]), np.full(3, lat)
        )
        if name in written or not 0.05 < y - base_map.bottom < base_map.height - 0.05:
            continue
        text = fitted(name, 13)
        long = width(text) * NAME_SIZE / 72 + 0.04
        for side, start, end in (("left", x, x + long), ("right", x - long, x)):
            clear = all(end + 0.07 < a or c < start - 0.07 or y + 0.1 < b or d < y - 0.1 for a, b, c, d in taken)
            if clear and left < start and end < right:
                page.plot(x, y, "o", markersize=1.5, markeredgewidth=0, color=colour)
                _write(page, x + (0.03 if side == "left" else -0.03), y, text, colour, side)
                taken.append((start, y - 0.04, end, y + 0.04))
                written.add(name)
                break
