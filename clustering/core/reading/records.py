"""Records from files, a batch at a time."""

import hashlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import polars as pl

from clustering.core.reading.ledger import Ledger
from clustering.core.reading.options import ReadOptions

Sources = Any


class Records:
    def __init__(self, sources: Sources, options: ReadOptions) -> None:
        self.options = options
        self.frame = sources if isinstance(sources, pl.DataFrame) else None
        sources = [] if self.frame is not None else [sources] if isinstance(sources, str | Path) else sources
        self.paths = [p for s in map(Path, sources) for p in (sorted(s.glob("*.csv")) if s.is_dir() else [s])]
        self.files = [p.name for p in self.paths] or ["the data frame"]
        self.ledger = Ledger()
        self.progress = 0.0
        self.columns = next(self._tables())[1].columns

    def _tables(self) -> Iterator[tuple[int, pl.DataFrame]]:
        if self.frame is not None:
            yield 0, self.frame.with_row_index("line", 1)
        for number, path in enumerate(self.paths):
            for table in (
                pl.scan_csv(path, infer_schema=False).with_row_index("line", 2).collect_batches(chunk_size=250_000)
            ):
                yield number, table

    def batches(self) -> Iterator[pl.DataFrame]:
        self.ledger.rows_read = 0
        for number, table in self._tables():

            def pick(*names: str, columns: list[str] = table.columns) -> pl.Expr:
                return next((pl.col(n) for n in names if n in columns), pl.lit(None, pl.String))

            time = (
                pick("taken", "time")
                .cast(pl.String)
                .str.head(19)
                .str.to_datetime("%Y-%m-%d %H:%M:%S", strict=False, cache=False)
            )
            if "dateupload" in table.columns:
                time = pl.from_epoch(pl.col("dateupload").cast(pl.Int64))
            tags = (
                pick("tags") if table.schema["tags"] == pl.List else pick("tags").fill_null("").str.extract_all(r"\S+")
            )
            self.ledger.rows_read += table.height
            yield table.select(
                pl.lit(number, pl.UInt16).alias("file"),
                "line",
                pick("id").cast(pl.Int64).alias("id"),
                pick("user", "owner").cast(pl.String).alias("user"),
                time.cast(pl.Datetime("us")).alias("time"),
                pick("lat", "latitude").cast(pl.Float64).alias("lat"),
                pick("lon", "longitude").cast(pl.Float64).alias("lon"),
                pick("accuracy").cast(pl.Int8).alias("accuracy"),
                tags.alias("tags"),
            )
        self.progress = 1.0

    def describe(self) -> list[str]:
        return []

    def preview(self, rows: int = 10) -> pl.DataFrame:
        return next(self.batches()).head(rows)

    def fingerprint(self) -> str:
        stats = [(str(p), p.stat().st_size, p.stat().st_mtime_ns) for p in self.paths]
        content = self.frame.hash_rows().sum() if self.frame is not None else None
        return hashlib.sha256(repr((stats, content, self.options)).encode()).hexdigest()


def open_records(sources: Sources, options: ReadOptions | None = None) -> Records:
    return Records(sources, options or ReadOptions())
