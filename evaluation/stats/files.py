"""Judgment and cluster files."""

from typing import Any

import polars as pl

from clustering.core.reading.options import TableOptions


def _table(source: Any, options: TableOptions | None) -> pl.DataFrame:
    return source if isinstance(source, pl.DataFrame) else pl.read_csv(source, infer_schema=False)


def read_judgments(source: Any, options: TableOptions | None = None) -> pl.DataFrame:
    table = _table(source, options).with_columns(pl.col("cluster", "judge").cast(pl.String))
    return table.with_columns(pl.col("^seconds$").cast(pl.Float64))


def read_clusters(source: Any, options: TableOptions | None = None) -> pl.DataFrame:
    return _table(source, options).cast({"cluster": pl.String, "second_moment": pl.Float64, "rank": pl.Int64})
