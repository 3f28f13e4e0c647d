"""Tables of distinct users. Each number is counted afresh, since a user may be in several rows."""

from collections.abc import Iterator, Sequence
from statistics import NormalDist
from typing import NamedTuple

import numpy as np
import polars as pl
from scipy.special import bdtrc

from clustering.core.counting.counts import Counts
from clustering.core.counting.visits import SEASONS, SINCE
from clustering.core.methods import METHODS
from clustering.core.patterns.evidence import benjamini_hochberg
from tagstudy.common.errors import InputError

PARTS = ("group", "season", "month", "year")
WHOLE_YEAR = "all"
DIGITS = 6
MOST_ROWS = 5_000_000
Z = NormalDist().inv_cdf(0.975)
FEWEST_LEADING = 5  # users
FALSE_LEADS = 0.05  # the false discovery rate among leading clusters


class Subjects(NamedTuple):
    """What is counted: a row of `names` for each set of tags."""

    names: pl.DataFrame
    rows: Sequence[Sequence[int] | np.ndarray]

    @classmethod
    def of_clusters(cls, counts: Counts, clusters: pl.DataFrame) -> "Subjects":
        """From rows of clusters.csv."""
        row = pl.col("tag").replace_strict(counts.tags, list(range(len(counts.tags))), return_dtype=pl.Int32)
        lists = clusters.group_by("method", "cluster", maintain_order=True).agg(row)
        return cls(lists.drop("tag"), lists["tag"].to_list())

    @classmethod
    def of_tags(cls, counts: Counts, rows: Sequence[int] | np.ndarray) -> "Subjects":
        return cls(pl.DataFrame({"tag": [counts.tags[row] for row in rows]}), [[row] for row in rows])


def checked_parts(counts: Counts, by: str | Sequence[str], split: int | None = None) -> list[str]:
    """The parts of `Visits.by` for what a researcher asks."""
    asked = (part.strip().lower() for part in (by.split(",") if isinstance(by, str) else by))
    parts = list(dict.fromkeys(filter(None, asked)))
    visits = counts.visits
    if unknown := [part for part in parts if part not in PARTS]:
        raise InputError(f"Users cannot be counted by {unknown[0][:60]!r}. Choose from {', '.join(PARTS)}.")
    if "group" in parts and not counts.groups:
        raise InputError("This run has no groups. Run it again with --by, and a column or a layer.")
    if (split is not None or {*parts} - {"group"}) and not counts.photos_per["temporal"].any():
        raise InputError("This run's records have no times. If they should, name their column with --time-column.")
    if split is None:
        return parts
    years = visits.by("year").keys["year"]
    if not years[0] < split <= years[-1]:
        raise InputError(f"The records run from {years[0]} to {years[-1]}, so {split} does not split them in two.")
    return [*parts, f"{SINCE}{split}"]


def users_table(counts: Counts, subjects: Subjects, parts: Sequence[str], *, zeros: bool) -> pl.DataFrame:
    """A row for each subject and each combination of `parts` that has records; without `zeros`, that has its users."""
    breakdown = counts.visits.by(*parts)
    if zeros and len(subjects.rows) * len(breakdown.everyone) > MOST_ROWS:
        raise InputError(f"That table would have over {MOST_ROWS:,} rows. Name a method, a cluster or fewer parts.")
    cells, users = [np.empty(0, np.intp)], [np.empty(0, np.int64)]
    for rows in subjects.rows:
        found = breakdown.users(rows)
        cells.append(np.flatnonzero(breakdown.everyone if zeros else found))
        users.append(found.take(cells[-1]))
    subject, cell = np.repeat(np.arange(len(subjects.rows)), list(map(len, cells[1:]))), np.concatenate(cells)
    keys = _in_words(counts, breakdown.keys)[cell] if parts else pl.DataFrame()
    numbers = pl.DataFrame({"users": np.concatenate(users), "all_users": breakdown.everyone.take(cell)})
    return pl.DataFrame([*subjects.names[subject], *keys, *numbers]).with_columns(_shares())


def with_whole_year(counts: Counts, subjects: Subjects, parts: Sequence[str], *, zeros: bool) -> pl.DataFrame:
    """`users_table` by season too, and for the season WHOLE_YEAR, which includes records that have no time."""
    seasons = users_table(counts, subjects, [*parts, "season"], zeros=zeros)
    whole = users_table(counts, subjects, parts, zeros=zeros).with_columns(season=pl.lit(WHOLE_YEAR))
    return pl.concat([whole[seasons.columns], seasons])


def leading(counts: Counts, subjects: Subjects, parts: Sequence[str], top: int) -> pl.DataFrame:
    """In each combination of `parts`, the subjects with most users beyond those `expected`.

    That allows for how many tags people add there, or else every subject would lead where they add the most.
    """
    names, table = subjects.names.columns, users_table(counts, subjects, parts, zeros=True)
    keys = [name for name in table.columns[: table.columns.index("users")] if name not in names]
    if top < 1:
        raise InputError(f"Ask for one leading cluster or more, not {top}.")
    if not keys:
        raise InputError("Leading clusters are found for each group, season or year. Name at least one of these.")
    cells = table.select(keys).unique(maintain_order=True).with_row_index("cell")
    breakdown, everyone = counts.visits.by(*parts), table["all_users"].to_numpy()
    expected = np.concatenate([np.empty(0), *map(breakdown.expected, subjects.rows)])
    p_values = bdtrc(table["users"].to_numpy() - 1, everyone, (expected / everyone).clip(max=1))
    table = table.with_columns(expected=expected.round(1)).join(cells, on=keys, maintain_order="left")
    sure = table.filter(benjamini_hochberg(p_values) <= FALSE_LEADS).filter(pl.col("users") >= FEWEST_LEADING)
    ordered = sure.sort("cell", pl.col("expected") - pl.col("users"), *names)
    return ordered.filter(pl.int_range(pl.len()).over("cell") < top).drop("cell")


def tag_files(counts: Counts) -> Iterator[tuple[str, pl.DataFrame]]:
    """The tables of tags that a run's folder holds, by name."""
    if counts.photos_per["temporal"].any():
        yield "tag_years", users_table(counts, Subjects.of_tags(counts, range(len(counts.tags))), ["year"], zeros=False)


def cluster_files(counts: Counts, clusters: pl.DataFrame) -> Iterator[tuple[str, pl.DataFrame]]:
    """The same for its clusters."""
    of_clusters = Subjects.of_clusters(counts, clusters)
    if counts.photos_per["temporal"].any():
        yield "years", users_table(counts, of_clusters, ["year"], zeros=True)
    if counts.groups:
        table = with_whole_year(counts, of_clusters, ["group"], zeros=False)
        method = pl.col("method").cast(pl.Enum(list(METHODS)))
        yield "groups", table.sort(method, "cluster", "group", maintain_order=True)


def _in_words(counts: Counts, keys: pl.DataFrame) -> pl.DataFrame:
    def column(name: str) -> pl.Series:
        if name == "group":
            return pl.Series(name, counts.groups, pl.String).gather(keys[name] - 1)
        if name == "season":
            return pl.Series(name, SEASONS).gather(keys[name])
        if name.startswith(SINCE):
            return pl.Series("years", [f"before {name.removeprefix(SINCE)}", name]).gather(keys[name])
        return keys[name]

    return pl.DataFrame(list(map(column, keys.columns)))


def _shares() -> list[pl.Expr]:
    """With Wilson's 95% interval, over other users like these."""
    users, everyone = pl.col("users"), pl.col("all_users")
    middle, reach = users + Z**2 / 2, Z * (users * (everyone - users) / everyone + Z**2 / 4).sqrt()
    ends = {"low": (middle - reach) / (everyone + Z**2), "high": (middle + reach) / (everyone + Z**2)}
    return [value.abs().round(DIGITS).alias(name) for name, value in {"share": users / everyone, **ends}.items()]
