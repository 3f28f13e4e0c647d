"""Drawings of a set of tags: a cluster's picture, and the blind picture that judges see."""

from collections.abc import Sequence

import numpy as np
import polars as pl
from matplotlib.axes import Axes
from scipy import sparse

from clustering.core.bins.periods import PERIODS
from clustering.core.counting.counts import Counts
from clustering.core.describing.where import Where
from clustering.core.figures.arcs import ArcStage, draw_arcs
from clustering.core.figures.captions import PEAKS, USE
from clustering.core.figures.drawing import Drawing
from clustering.core.figures.heat import HeatStage, map_view
from clustering.core.figures.peaks import PeakStage
from clustering.core.figures.reworded import reworded
from clustering.core.figures.series import SCALES, SeriesStage, draw_bars, draw_members, number_values, shade_gaps
from clustering.core.figures.style import RED
from clustering.core.figures.subject import Subject, frame_of, place_table, places_of, series_table
from clustering.core.figures.view import View
from clustering.core.figures.year import YearStage
from clustering.core.geography.globe import KM_PER_DEGREE
from clustering.core.relating.vectors import correction, covered, vectors
from tagstudy.common.errors import InputError

LEADING = 10
MOST_LINES = 100  # More would hide one another. They are taken evenly from all ranks.
CLOSEST_CELLS = 9  # From south to north, on a map that opens at its cluster.
WEIGHT = "Centroid weight"


def member_vectors(counts: Counts, method: str, tags: Sequence[str], norm: str) -> tuple[list[str], sparse.csr_array]:
    """The tags that have a vector for the method, and those vectors."""
    known = [tag for tag in tags if tag in counts]
    rows = vectors(counts, method, norm, rows=counts.index(known))
    used = np.flatnonzero(np.diff(rows.indptr))
    return [known[row] for row in used], rows if len(used) == len(known) else rows[used]


def _centroid(rows: sparse.csr_array) -> np.ndarray:
    return np.bincount(rows.indices, rows.data, rows.shape[1]) / max(rows.shape[0], 1)


def _motion_centroid(counts: Counts, tags: Sequence[str], norm: str) -> np.ndarray:
    """(cells, periods)."""
    return _centroid(member_vectors(counts, "motion", tags, norm)[1]).reshape(-1, PERIODS)


def _motion_table(counts: Counts, centroid: np.ndarray) -> pl.DataFrame:
    weights = pl.Series(correction(counts, "temporal") * 1000)
    tables = (
        place_table(places_of(counts, weight), "weight").with_columns(period=period, when=pl.lit(dates))
        for period, (weight, dates) in enumerate(zip(centroid.T, SCALES["temporal"].bins, strict=True), 1)
    )
    table = pl.concat(tables)
    return table.with_columns(weight_per_1000_records=table["weight"] * weights.gather(table["period"] - 1))


def place(counts: Counts, tags: Sequence[str], norm: str, of: Subject | None) -> Drawing:
    """Without a subject, the blind form, which has no numbers and no names."""
    places = places_of(counts, _centroid(member_vectors(counts, "geo", tags, norm)[1]))
    if of is None:
        stage = PeakStage(places.framed(frame_of(counts)), PEAKS)
    else:
        view = of.around.frame_for(places, frame_of(counts))
        stage = PeakStage(view, "Height: weight in the tags' geo centroid", around=of.around)
    return Drawing(
        stage,
        lambda page: stage.raise_peaks(page, places, numbers=of is not None, named=of.where.peaks if of else ()),
        lambda: place_table(places, "weight"),
    )


def season(
    counts: Counts, tags: Sequence[str], norm: str, scale: str = "temporal", *, shown: Sequence[str] | None = None
) -> Drawing:
    """Members' series under their centroid. Given the tags `shown` to judges, the blind form, with only their lines."""
    names, rows = member_vectors(counts, scale, tags, norm)
    centroid = _centroid(rows)
    if shown is None:
        stage = SeriesStage(scale, ("Normalised use",))
        lines = rows.toarray()[np.linspace(0, len(names) - 1, min(len(names), MOST_LINES)).round().astype(int)]
    else:
        # Sorted, so that the lines' colours don't follow the tags' ranks.
        stage = SeriesStage(scale, (USE,), numbers=False)
        lines = member_vectors(counts, scale, sorted(shown), norm)[1].toarray()

    def marks(axes: Axes) -> None:
        draw_members(axes, lines, centroid)
        if stage.numbers:
            number_values(axes)
        shade_gaps(axes, covered(counts, scale))

    return Drawing(
        stage,
        marks,
        lambda: series_table(scale, names, weight=rows.toarray(), centroid=np.tile(centroid, (len(names), 1))),
    )


def motion(counts: Counts, tags: Sequence[str], norm: str, of: Subject) -> Drawing:
    centroid = _motion_centroid(counts, tags, norm)
    places = places_of(counts, centroid.sum(axis=1))
    view = of.around.frame_for(places, frame_of(counts))
    stage = PeakStage(view, "Motion centroid by place, and by corrected season", seasons=True, around=of.around)

    def marks(page: Axes, strip: Axes) -> None:
        stage.raise_peaks(page, places, numbers=False, named=of.where.peaks)
        draw_bars(strip, centroid.sum(axis=0) * correction(counts, "temporal"), RED)
        shade_gaps(strip, covered(counts, "temporal"))

    return Drawing(stage, marks, lambda: _motion_table(counts, centroid))


def year(counts: Counts, tags: Sequence[str], norm: str, of: Subject) -> Drawing:
    centroid = _motion_centroid(counts, tags, norm)
    stage = YearStage(of.around.frame_for(places_of(counts, centroid.sum(axis=1)), frame_of(counts)), WEIGHT, of.around)
    periods = [places_of(counts, weight) for weight in centroid.T]
    return Drawing(
        stage,
        lambda page, strip: stage.paint(page, strip, periods),
        lambda: _motion_table(counts, centroid),
        colours=256,
    )


def _close_view(where: Where, whole: View, cell: float) -> View:
    """The neighbourhood of a cluster that lies in one place, or else the whole."""
    height = max(3 * (where.radius_km or np.inf) / KM_PER_DEGREE, CLOSEST_CELLS * cell)
    if height > whole.height * 0.7:
        return whole
    return View.around(where.peaks[0].site.lat, where.peaks[0].site.lon, height, height)


def heat(counts: Counts, geo: np.ndarray, by_period: np.ndarray | None, value: str, title: str, of: Subject) -> Drawing:
    """A flat map of `geo`, or of one period of `by_period` (cells, periods) on a colour scale that suits them all."""
    places, top = places_of(counts, geo), None
    home = _close_view(of.where, places.framed(frame_of(counts)), places.size.max(initial=0))
    stage, dates = HeatStage(of.view or map_view(home), value, of.equal_area, of.around), {}
    if of.period is not None and by_period is not None:
        places = places_of(counts, by_period[:, of.period - 1])
        top = float(
            places_of(counts, by_period.max(axis=1, initial=0)).within(stage.base_map.view).weight.max(initial=0)
        )
        when = SCALES["temporal"].bins[of.period - 1]
        title, dates = f"{title}, {when}", {"period": pl.lit(of.period), "when": pl.lit(when)}

    def table() -> pl.DataFrame:
        shown = places.within(stage.base_map.view) if of.view else places
        return place_table(shown, value.split()[-1].lower()).with_columns(**dates)

    return Drawing(stage, lambda page: stage.paint(page, places, title, top), table, colours=256)


def flat_map(counts: Counts, tags: Sequence[str], norm: str, title: str, of: Subject) -> Drawing:
    by_period = _motion_centroid(counts, tags, norm) if of.period or of.method == "motion" else None
    if by_period is not None and of.method == "motion":
        return heat(counts, by_period.sum(axis=1), by_period, WEIGHT, title, of)
    return heat(counts, _centroid(member_vectors(counts, "geo", tags, norm)[1]), by_period, WEIGHT, title, of)


def ties(counts: Counts, tags: Sequence[str]) -> Drawing:
    leading = list(tags[:LEADING])
    rows = counts.index(leading)
    together = counts.pairs[rows].toarray()[:, rows]
    together, users = together + together.T, counts.users[rows]

    def table() -> pl.DataFrame:
        first, second = np.triu_indices(len(leading), 1)
        names, columns = pl.Series(leading), ("tag", "users", "other_tag", "other_users", "records_together")
        values = (names[first], users[first], names[second], users[second], together[first, second])
        return pl.DataFrame(dict(zip(columns, values, strict=True)))

    return Drawing(ArcStage(), lambda page: draw_arcs(page, leading, users, together), table)


def for_method(counts: Counts, tags: Sequence[str], norm: str, of: Subject) -> Drawing:
    """The drawing that shows what a method saw in these tags."""
    if of.method in SCALES:
        return season(counts, tags, norm, of.method)
    if of.method == "geo":
        return place(counts, tags, norm, of)
    return motion(counts, tags, norm, of) if of.method == "motion" else ties(counts, tags)


def can_picture(counts: Counts, question: str, members: Sequence[str]) -> bool:
    """Whether `question_picture` has anything to draw."""
    return (question == "geo" or question in SCALES) and bool(member_vectors(counts, question, members, "l2")[0])


def question_picture(
    counts: Counts, question: str, members: Sequence[str], shown: Sequence[str], words: Sequence[tuple[str, str]] = ()
) -> bytes:
    """The picture beside a question. Its form depends on the question alone, never on the cluster's method.

    `words` pairs English captions with what is written in their place.
    """
    if question != "geo" and question not in SCALES:
        raise InputError(f"There is no picture of the form {question!r}. Choose from geo, {', '.join(SCALES)}.")
    members = sorted(members)
    if not can_picture(counts, question, members):
        lacking = "place" if question == "geo" else "time"
        raise InputError(
            f"None of the tags {', '.join(shown[:3] or members[:3])} has a {lacking} in this run, so there is nothing "
            "to draw. Leave the cluster or the question out, or use the text arm alone."
        )
    if question == "geo":
        drawing = place(counts, members, "l2", None)
    else:
        drawing = season(counts, members, "l2", question, shown=shown)
    return (reworded(drawing, words) if words else drawing).picture()
