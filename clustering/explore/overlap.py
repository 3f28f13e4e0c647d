"""How alike two sets of clusters are, by the tags that they share."""

from dataclasses import dataclass
from math import comb
from typing import TYPE_CHECKING, Any

import polars as pl

from clustering.core.figures.listing import listing
from clustering.core.methods import method_name

if TYPE_CHECKING:
    from clustering.core.result import Clustering


def overlaps(ours: pl.DataFrame, theirs: pl.DataFrame) -> pl.DataFrame:
    """`cluster, method, other, shared, overlap` (Jaccard) for clusters that share a tag, best first.

    Both are frames of clusters.csv; `ours` holds one method, and `method` is the other's.
    """
    left = ours.select("cluster", "tag", size=pl.len().over("cluster"))
    right = theirs.select("method", "tag", other="cluster", other_size=pl.len().over("method", "cluster"))
    pairs = left.join(right, on="tag").group_by("cluster", "method", "other", "size", "other_size").len("shared")
    pairs = pairs.with_columns(overlap=pl.col("shared") / (pl.col("size") + pl.col("other_size") - pl.col("shared")))
    return pairs.drop("size", "other_size").sort("overlap", "cluster", "other", descending=[True, False, False])


def nearest_clusters(clustering: "Clustering", method: str, cluster: int, most: int = 3) -> list[dict[str, Any]]:
    """Up to `most` clusters of each other method, with their tags."""
    clusters = clustering.clusters
    found = overlaps(clusters.filter(method=method, cluster=cluster), clusters.filter(pl.col("method") != method))
    rows = [row for other in clustering.methods for row in found.filter(method=other).head(most).to_dicts()]
    return [row | {"tags": clustering.members(row["method"], row["other"])} for row in rows]


def adjusted_rand(ours: pl.DataFrame, theirs: pl.DataFrame) -> tuple[int, float | None]:
    """How many tags two clusterings share, and on those their adjusted Rand index: 1 if equal, 0 by chance.

    It is Hubert and Arabie's (1985). Importing scikit-learn for it would take many times as long as the whole page.
    """
    both = ours.select("tag", "cluster").join(theirs.select("tag", other="cluster"), on="tag")
    if len(both) < 2:
        return len(both), None
    # The pairs of tags that share a cluster.
    in_ours, in_theirs, in_both = (
        sum(comb(size, 2) for size in both.group_by(keys).len()["len"])
        for keys in ("cluster", "other", ["cluster", "other"])
    )
    if in_ours == in_theirs == in_both:
        return len(both), 1.0
    by_chance = in_ours * in_theirs / comb(len(both), 2)
    return len(both), (in_both - by_chance) / ((in_ours + in_theirs) / 2 - by_chance)


@dataclass(frozen=True)
class Agreement:
    method: str
    clusters: list[int]  # in each of the two runs
    shared_tags: int
    adjusted_rand: float | None

    @property
    def name(self) -> str:
        return method_name(self.method)


def agreements(ours: "Clustering", theirs: "Clustering") -> list[Agreement]:
    """One for each method that both runs have."""
    return [
        Agreement(
            method,
            [each.summary["clusters"][method] for each in (ours, theirs)],
            *adjusted_rand(ours.clusters.filter(method=method), theirs.clusters.filter(method=method)),
        )
        for method in ours.methods
        if method in theirs.methods
    ]


def best_matches(ours: "Clustering", theirs: "Clustering", method: str) -> pl.DataFrame:
    """Our listing, with each cluster's most alike `other` cluster, their `overlap` and its `other_tags`."""
    left, right = ours.clusters.filter(method=method), theirs.clusters.filter(method=method)
    # A tag that only one run holds says nothing about how they cluster.
    found = overlaps(left.join(right, on="tag", how="semi"), right.join(left, on="tag", how="semi"))
    best = found.unique("cluster", keep="first", maintain_order=True).drop("method")
    others = listing(theirs, method).select(other="cluster", other_tags="tags")
    return listing(ours, method).join(best.join(others, on="other"), on="cluster", how="left").sort("cluster")
