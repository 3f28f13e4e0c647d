"""The files that describe a run's clusters. Each cluster has its own rows, so methods can be described apart."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import polars as pl

from clustering.core.breakdown.tables import cluster_files, tag_files
from clustering.core.describing.geojson import collection, extents, place_features
from clustering.core.folder.finished import FinishedRun
from clustering.core.folder.writing import PLACES_FILE
from clustering.core.relating.aliases import proposed_aliases
from tagstudy.common.spreadsheets import csv_text

Description = dict[str, pl.DataFrame]  # tables by name, and the features of `places`


def describe(run: FinishedRun, *, tags_too: bool = True) -> Description:
    describer = run.describer

    def count_users() -> Description:
        for cluster in describer.clusters:
            describer.time(*cluster)
        of_tags = dict(tag_files(run.counts), proposed_aliases=proposed_aliases(run.counts)) if tags_too else {}
        return dict(cluster_files(run.counts, run.clusters)) | of_tags

    with ThreadPoolExecutor(1) as aside:  # times beside places. The describer keeps both for the table of patterns
        of_users = aside.submit(count_users)
        shapes = extents(describer)
    places = place_features(describer, run.patterns, shapes, "Generated data" * run.generated)
    return {"patterns": run.patterns, "places": places} | of_users.result()


def joined(descriptions: Sequence[Description], methods: Sequence[str]) -> Description:
    """The last of them has the tables of tags too."""
    order = pl.col("method").cast(pl.Enum(methods))
    return {
        name: pl.concat(each[name] for each in descriptions).sort(order, maintain_order=True)
        if "method" in table.columns
        else table
        for name, table in descriptions[-1].items()
    }


def write(tables: Description, folder: Path) -> None:
    for name, table in tables.items():
        if name == "places":
            (folder / PLACES_FILE).write_bytes(collection(table["feature"]))
        else:
            (folder / f"{name}.csv").write_bytes(csv_text(table).encode())
