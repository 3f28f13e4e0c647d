"""A study's own copy of its clusters, to and from the frame of clusters.csv."""

import polars as pl
from django.db.models import Min, Q, QuerySet

from evaluation.models import Cluster, Study
from tagstudy.common.errors import InputError

MOST_CLUSTERS = 50_000
MOST_METHODS = 50
KEYS = ["method", "cluster"]


def methods_of(study: Study) -> list[str]:
    return [row["method"] for row in study.clusters.values("method").annotate(first=Min("pk")).order_by("first")]


def methods_among(clusters: list[Cluster]) -> list[str]:
    return list(dict.fromkeys(cluster.method for cluster in clusters))


def judged_clusters(study: Study) -> QuerySet[Cluster]:
    shown = Q(pk__in=study.items.values("cluster")) | Q(pk__in=study.items.values("other_cluster"))
    return study.clusters.filter(shown).order_by("pk")


def require_within_limits(total: int, methods: int) -> None:
    if total > MOST_CLUSTERS or methods > MOST_METHODS:
        raise InputError(
            f"That makes {total:,} clusters of {methods:,} methods; a study takes at most {MOST_CLUSTERS:,} of "
            f"{MOST_METHODS}. Check the method and cluster columns, or split the file."
        )


def clusters_from(frame: pl.DataFrame) -> list[Cluster]:
    """Unsaved, from a frame with a row per member. Each further numeric column becomes a statistic."""
    frame = frame.cast(dict.fromkeys(KEYS, pl.String))
    if frame.select(pl.any_horizontal(pl.col(*KEYS, "tag").str.contains("\0", literal=True)).any()).item():
        raise InputError(
            "A tag or a name holds an invisible NUL character, which cannot be stored. "
            "Remove it from the file, and give the file again."
        )
    names = frame.select(pl.selectors.numeric() - pl.selectors.by_name("rank", "second_moment")).columns
    values = pl.col("second_moment", *names).cast(pl.Float64)
    clusters = (
        frame.with_columns(pl.when(values.is_finite()).then(values))
        .group_by(KEYS, maintain_order=True)
        .agg(
            pl.col("tag").sort_by("rank", maintain_order=True),
            # A mean of equal numbers can be off in its last digit, which would break ties.
            pl.when(values.min() == values.max()).then(values.min()).otherwise(values.mean()),
        )
    )
    require_within_limits(clusters.height, clusters["method"].n_unique())
    return [
        Cluster(
            method=row["method"],
            name=row["cluster"],
            second_moment=row["second_moment"],
            tags=row["tag"],
            statistics={name: row[name] for name in names if row[name] is not None},
        )
        for row in clusters.iter_rows(named=True)
    ]


def cluster_frame(clusters: QuerySet[Cluster]) -> pl.DataFrame:
    rows = list(clusters.values_list("method", "name", "second_moment", "tags", "statistics"))
    schema = {"method": pl.String, "cluster": pl.String, "second_moment": pl.Float64, "tag": pl.List(pl.String)}
    names = sorted({name for *_, statistics in rows for name in statistics})
    return (
        pl.DataFrame([row[:4] for row in rows], schema, orient="row")  # type: ignore[arg-type]
        .with_columns(pl.Series(name, [row[4].get(name) for row in rows], pl.Float64) for name in names)
        .with_columns(rank=pl.int_ranges(1, pl.col("tag").list.len() + 1))
        .explode("tag", "rank")
        .select("method", "cluster", "second_moment", "rank", "tag", pl.selectors.by_name(names))
    )
