"""Add up the shards' tables."""

from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import polars as pl
from scipy import sparse

from clustering.core.bins.periods import PERIODS
from clustering.core.bins.region import Region
from clustering.core.counting.counts import ALL_PHOTOS, Counts, Tables, add_tables
from clustering.core.counting.plan import Plan
from clustering.core.counting.shard import Counted
from clustering.core.counting.visits import Piece
from tagstudy.common.errors import InputError

MOST_CELLS = 1_000_000


def merge_tables(plan: Plan, shards: Iterable[Counted]) -> Counts:
    """Sum the shards fold by fold, and keep only the cells that hold a record."""
    folds: list[Tables] = []
    pieces = []
    for shard in shards:
        folds = [add_tables(pair) for pair in zip(folds, shard.tables, strict=True)] if folds else shard.tables
        pieces.append(shard.visits)
    with ThreadPoolExecutor(1) as aside:
        ordered = aside.map(lambda own: Piece.joined(own).in_order(len(plan.tags)), zip(*pieces, strict=True))
        cells, folds = _in_filled_cells(plan, folds)
        visits = list(ordered)

    frame, grid = Region(*plan.frame), plan.grid
    lat, lon = grid.centres(cells)
    middle = (frame.west + frame.east) / 2
    lon = lon - 360 * np.floor((lon - middle + 180) / 360)
    places = pl.DataFrame({"lat": lat.round(7), "lon": lon.round(7), "size": np.full(len(cells), grid.size)})
    return Counts(plan.tags, folds, places, frame, plan.origin | {"cell_size": plan.cell_size}, visits)


def _in_filled_cells(plan: Plan, folds: list[Tables]) -> tuple[np.ndarray, list[Tables]]:
    cells = np.unique(np.concatenate([tables["geo"][[ALL_PHOTOS]].indices for tables in folds])).astype(np.int64)
    if len(cells) > MOST_CELLS:
        raise InputError(
            f"{plan.origin['source']}: the records fill {len(cells):,} cells of {plan.cell_size:g} degrees, "
            f"and the limit is {MOST_CELLS:,}. Give a larger --cell-size, or a smaller --region."
        )
    motions = (cells[:, None] * PERIODS + np.arange(PERIODS)).ravel()
    return cells, [tables | _only(tables, "geo", cells) | _only(tables, "motion", motions) for tables in folds]


def _only(tables: Tables, name: str, columns: np.ndarray) -> Tables:
    """Renumber the columns of a table and its shares. `columns` is sorted and holds every column that is in use."""
    matrix = tables[name]
    if matrix.shape[1] <= max(matrix.nnz, 2**20):
        renumbered = np.zeros(matrix.shape[1], np.int32)
        renumbered[columns] = np.arange(len(columns))
        indices = renumbered.take(matrix.indices, mode="wrap")
    else:
        indices = np.searchsorted(columns, matrix.indices).astype(np.int32)
    places, shape = (indices, matrix.indptr.astype(np.int32)), (matrix.shape[0], len(columns))
    return {each: sparse.csr_array((tables[each].data, *places), shape=shape) for each in (name, f"{name}_shares")}
