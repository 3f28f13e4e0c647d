"""A method's clusters on one map: a numbered mark at each one's highest peak, and their tags beside the map."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import polars as pl
from matplotlib.axes import Axes

from clustering.core.figures.base_map import BaseMap, fitted_map, new_page
from clustering.core.figures.drawing import Drawing
from clustering.core.figures.labels import fitted, width
from clustering.core.figures.style import INK, MUTED, RED, SMALL_FONT_SIZE, Panel
from clustering.core.figures.subject import Subject
from clustering.core.figures.surroundings import Box, Surroundings
from clustering.core.figures.view import View
from clustering.core.geography.globe import km_between
from clustering.core.methods import method_name
from tagstudy.common.errors import InputError
from tagstudy.common.words import how_many

MAP_BOX = (0.42, 0.5, 4.2, 4.4)  # Left, bottom, width and height in inches.
KEY_LEFT, KEY_WIDTH = 4.8, 2.15
MARK = 0.13  # Inches across.
MOST_MARKS = 32
FAR, NEVER_FAR_KM = 3, 4  # A peak is far at this many times the median one's distance from their middle.
TAGS_LISTED = 10  # in the table


@dataclass(frozen=True)
class PlacesStage:
    base_map: BaseMap
    around: Surroundings
    taken: tuple[Box, ...]  # by the marks

    @property
    def inches(self) -> tuple[float, float]:
        return 7.2, 5.05

    def build(self, figure: Panel) -> list[Axes]:
        page, base_map = new_page(figure), self.base_map
        base_map.draw(page)
        self.around.draw(page, base_map, taken=self.taken)
        base_map.draw_degrees(page)
        return [page]


def all_places(clusters: pl.DataFrame, frame: View, is_local: Callable[[int], bool], of: Subject) -> Drawing:
    """`clusters` is a method's listing. `is_local` says of a cluster's number whether a few places hold most of it."""
    placed = clusters.drop_nulls("lat")
    if placed.is_empty():
        raise InputError(f"No {method_name(of.method).lower()} cluster has a place. Try the geo or motion clusters.")
    lat, lon = placed["lat"].to_numpy(), placed["lon"].to_numpy()
    base_map = fitted_map(of.view or _holding(lat, lon, frame, of.around), *MAP_BOX)
    inside = placed.filter(base_map.view.holds(lat, lon))
    shown = inside.head(MOST_MARKS)
    points = base_map.project(base_map.view.unwrap(shown["lon"].to_numpy()), shown["lat"].to_numpy())
    spots = spread_out(points)

    def marks(page: Axes) -> None:
        local = [is_local(number) for number in shown["cluster"]]
        for row, (number, tags) in enumerate(shown.select("cluster", "tags").rows()):
            level = MAP_BOX[1] + MAP_BOX[3] * (1 - (row + 0.5) / MOST_MARKS)
            _mark(page, KEY_LEFT, level, number, local[row])
            page.text(KEY_LEFT + MARK, level, _leading(tags), size=SMALL_FONT_SIZE, color=INK, va="center_baseline")
        for point, spot, number, filled in zip(points, spots, shown["cluster"], local, strict=True):
            page.plot(*np.transpose([point, spot]), color=RED, linewidth=0.5, marker="o", markersize=1.2, zorder=3)
            _mark(page, spot[0], spot[1], number, filled)
        left_off = {
            "outside this view": placed.height - inside.height,
            "for want of room": inside.height - shown.height,
        }
        notes = [f"{method_name(of.method)} clusters, each at its highest peak."]
        notes += ["A hollow mark is one that is widespread."] * (not all(local))
        if parts := [f"{how_many(count, 'cluster')} {why}" for why, count in left_off.items() if count]:
            notes.append(f"Not shown: {' and '.join(parts)}.")
        page.text(MAP_BOX[0], 0.12, " ".join(notes), size=6, color=MUTED)

    def table() -> pl.DataFrame:
        tags = pl.col("tags").list.head(TAGS_LISTED).list.join(", ")
        is_shown = pl.col("cluster").is_in(shown["cluster"].to_list()).cast(pl.Int8)
        return placed.select("method", "cluster", "lat", "lon", "radius_km", "where", tags, shown=is_shown)

    taken = tuple((x - MARK / 4, y - MARK / 4, x + MARK / 4, y + MARK / 4) for x, y in spots)
    return Drawing(PlacesStage(base_map, of.around, taken), marks, table)


def _holding(lat: np.ndarray, lon: np.ndarray, frame: View, around: Surroundings) -> View:
    """A view of the peaks. In a city it leaves out the far ones, such as an airport, so that the centre can be read."""
    lon = frame.unwrap(lon)
    if around.ground:
        km = km_between(np.median(lat), np.median(lon), lat, lon)
        near = km <= max(FAR * np.median(km), NEVER_FAR_KM)
        lat, lon = lat[near], lon[near]
    height = max(np.ptp(lat), frame.height / 8)
    view = View.around((lat.min() + lat.max()) / 2, (lon.min() + lon.max()) / 2, height, np.ptp(lon))
    return view.filling(view.aspect, margin=0.25)


def spread_out(points: np.ndarray) -> np.ndarray:
    """For each point in turn, the nearest spot on a spiral around it where its mark covers no earlier one."""
    steps = np.arange(20 * len(points) + 1)
    turns = np.sqrt(steps) * MARK / 3 * np.exp(1j * steps * np.pi * (3 - np.sqrt(5)))
    spots = np.zeros(0, complex)
    for x, y in points:
        tried = complex(x, y) + turns
        free = (np.abs(tried[:, None] - spots) >= 1.08 * MARK).all(axis=1)
        spots = np.append(spots, tried[free.argmax()])
    return np.column_stack([spots.real, spots.imag])


def _mark(page: Axes, x: float, y: float, number: int, filled: bool) -> None:
    fill, ink = (RED, "white") if filled else ("white", RED)
    page.plot(x, y, "o", markersize=72 * MARK, mfc=fill, mec=ink, mew=0.5, zorder=4)
    page.text(x, y, str(number), size=5, color=ink, ha="center", va="center_baseline", zorder=5)


def _leading(tags: list[str]) -> str:
    """As many as fit on a line of the key."""
    room = 72 * KEY_WIDTH / SMALL_FONT_SIZE
    line = fitted(tags[0], room)
    for tag in tags[1:TAGS_LISTED]:
        if width(f"{line}, {tag}") > room:
            break
        # Left-to-right marks keep tags in scripts such as Arabic in rank order.
        line += "\u200e" * (not line.isascii()) + f", {fitted(tag, room)}"
    return line
