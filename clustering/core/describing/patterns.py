"""Each cluster's place and time, and the table of patterns.csv."""

from functools import cache
from typing import Any

import numpy as np
import polars as pl

from clustering.core.bins.periods import PERIODS
from clustering.core.counting.counts import Counts
from clustering.core.describing.when import Timeline, When, season_of, when_in_cycle, when_in_year, when_in_years
from clustering.core.describing.where import Atlas, Where
from clustering.core.geography.layer import Layer
from clustering.core.methods import METHODS
from clustering.core.relating.vectors import scales, vectors
from clustering.core.settings import FALSE_DISCOVERY_RATE, RunSettings

PATTERN_COLUMNS: dict[str, Any] = {
    "method": pl.String,
    "cluster": pl.Int64,
    "users": pl.Int64,
    "lat": pl.Float64,
    "lon": pl.Float64,
    "place": pl.String,
    "start": pl.String,
    "end": pl.String,
    "radius_km": pl.Float64,
    "timing": pl.String,
    "first_year": pl.Int64,
    "last_year": pl.Int64,
    "where": pl.String,
    "when": pl.String,
}
LEADING = 10
Key = tuple[str, int]  # a method and a cluster


class Describer:
    def __init__(
        self, counts: Counts, tags: pl.DataFrame, clusters: pl.DataFrame, settings: RunSettings, layer: Layer | None
    ) -> None:
        self.atlas = Atlas(counts, layer, equal_area=settings.grid == "equal-area")
        self._counts, self._norm = counts, settings.scaling
        rows = pl.col("tag").replace_strict(tags["tag"], range(tags.height), return_dtype=pl.Int64)
        users = pl.first("users") if "users" in clusters.columns else pl.lit(None)
        members = clusters.with_columns(rows).group_by("method", "cluster", maintain_order=True).agg("tag", users)
        self._members = {(method, number): (np.array(rows), users) for method, number, rows, users in members.rows()}
        self.clusters: list[Key] = list(self._members)
        # Cached methods would refer back to it, and so keep the counts in memory after their last use.
        self._places, self._times = dict[Key, Where](), dict[Key, When]()
        self._series = cache(lambda scale: counts.by_bin[scale].toarray())
        self._q_values = {name: tags[name].to_numpy() for name in tags.columns if name.endswith("_q_value")}

    def place(self, method: str, cluster: int) -> Where:
        if (method, cluster) not in self._places:
            self._places[method, cluster] = self._place(method, cluster)
        return self._places[method, cluster]

    def time(self, method: str, cluster: int) -> When:
        if (method, cluster) not in self._times:
            self._times[method, cluster] = self._time(method, cluster)
        return self._times[method, cluster]

    def _place(self, method: str, cluster: int) -> Where:
        """Geo and motion clusters always have one. Others have one if their tags gather in a few places."""
        rows, by_place = self._members[method, cluster][0], METHODS[method].by_place
        if not (by_place or self._with_pattern("geo", rows) >= 0.5):
            return Where()
        members = vectors(self._counts, "motion" if method == "motion" else "geo", self._norm, rows)
        cell = members.indices // (PERIODS if method == "motion" else 1)
        shares = members.data * np.repeat(scales(members, "l1"), np.diff(members.indptr))
        centroid, weights = np.bincount(cell, members.data), np.bincount(cell, shares)
        where = self.atlas.where(cells := np.flatnonzero(centroid), centroid[cells], weights[cells])
        return where if where.is_local or by_place else Where()

    def leading_tags(self, method: str, cluster: int) -> list[str]:
        return [self._counts.tags[row] for row in self._members[method, cluster][0][:LEADING]]

    def table(self) -> pl.DataFrame:
        rows = [self._row(key, self.place(*key), self.time(*key)) for key in self.clusters]
        return pl.DataFrame(rows, schema=PATTERN_COLUMNS)

    def _time(self, method: str, cluster: int) -> When:
        rows, users = self._members[method, cluster]
        when = self._when(method, rows, users or self._counts.users[rows].max())
        if not when.words and len(rows) > LEADING and METHODS[method].time_scale:
            # A few broad tags far down the list can bring more users than the event that the cluster is about.
            return self._when(method, rows[:LEADING], self._counts.users[rows[:LEADING]].max())
        return when

    def _row(self, key: Key, where: Where, when: When) -> dict[str, Any]:
        users = self._members[key][1]
        row = {"method": key[0], "cluster": key[1], "users": users, "when": when.words or None, **vars(when)}
        if not where.peaks:
            return row
        site, radius = where.peaks[0].site, float(f"{where.radius_km:.3g}")
        return row | {"lat": site.lat, "lon": site.lon, "place": site.name, "radius_km": radius, "where": where.words}

    def _with_pattern(self, method: str, rows: np.ndarray) -> float:
        """The share of these tags whose pattern is beyond chance. Runs of release 0.1.0 made no test: all may be."""
        q_values = self._q_values.get(f"{method}_q_value")
        return 1 if q_values is None else np.count_nonzero(q_values[rows] <= FALSE_DISCOVERY_RATE) / len(rows)

    def _when(self, method: str, rows: np.ndarray, users: int) -> When:
        counts, scale = self._counts, METHODS[method].time_scale or "temporal"
        use = self._series(scale)[rows].sum(axis=0)
        # Tags that were put together for their like times share a peak even in noise, so they need their own evidence.
        with_pattern = self._with_pattern(method, rows) if METHODS[method].time_scale else 1
        if not use.any() or (scale != "temporal" and not with_pattern):
            return When()
        if scale != "temporal":
            return when_in_cycle(use, counts.users_per[scale])
        tested = method == "temporal" and counts.has_visits and with_pattern >= 0.5
        if not counts.has_visits:
            season = season_of(use, counts.users_per[scale])
            return when_in_year(season, min(users, use.sum()), tested=tested) if with_pattern else When()
        timeline = self._timeline(rows)
        users = min(users, timeline.use.sum())
        return when_in_years(timeline, users, tested=tested, may_have_season=with_pattern > 0)

    def _timeline(self, rows: np.ndarray) -> Timeline:
        split = self._counts.visits.by("year", "period")
        year, period = (split.keys[name].to_numpy().astype(np.int64) for name in ("year", "period"))
        position, size = (year - year.min()) * PERIODS + period, (np.ptp(year) + 1) * PERIODS
        use, everyone = (np.bincount(position, users, size) for users in (split.users(rows), split.everyone))
        return Timeline(int(year.min()), use, everyone)
