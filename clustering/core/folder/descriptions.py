"""The files that describe a run's clusters. Each cluster has its own rows, so methods can be described apart."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import polars as pl

from clustering.core.breakdown.tables import run_files
from clustering.core.describing.geojson import collection, extents, place_features
from clustering.core.folder.finished import FinishedRun
from clustering.core.folder.writing import PLACES_FILE
from clustering.core.relating.aliases import proposed_aliases
from tagstudy.common.spreadsheets import csv_text

Description = dict[str, pl.DataFrame]  # tables by name, and the features of `places`


def describe(run: FinishedRun) -> Description:
    describer = run.describer

    def count_users() -> Description:
        for cluster in describer.clusters:
            describer.time(*cluster)
        return dict(run_files(run.counts, run.clusters), proposed_aliases=proposed_aliases(run.counts))

    with ThreadPoolExecutor(1) as aside:  # times beside places. The describer keeps both for the table of patterns
        of_users = aside.submit(count_users)
        shapes = extents(describer)
    places = place_features(describer, run.patterns, shapes, "Generated data" * run.generated)
    return {"patterns": run.patterns, "places": places} | of_users.result()


def joined(descriptions: Sequence[Description], methods: Sequence[str]) -> Description:
    """A table that is not about clusters is the same in each."""
    order = pl.col("method").cast(pl.Enum(methods))
    return {
        name: pl.concat(each[name] for each in descriptions).sort(order, maintain_order=True)
        if "method" in table.columns
        else table
        for name, table in descriptions[0].items()
    }


def write(tables: Description, folder: Path) -> None:
    for name, table in tables.items():
        if name == "places":
            (folder / PLACES_FILE).write_bytes(collection(table["feature"]))
        else:
            (folder / f"{name}.csv").write_bytes(csv_text(table).encode())
