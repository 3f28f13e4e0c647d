"""The dot products of all pairs of vectors, which is all that clustering needs of them."""

import numpy as np
from scipy import sparse

from clustering.core.bins.periods import TIME_BINS
from clustering.core.counting.counts import Counts
from clustering.core.relating.vectors import scales, vectors
from tagstudy.common.compiled import compiled

TILE = 2048
# A column with at least this share of its entries filled is multiplied faster by BLAS than as a sparse one.
DENSE_SHARE = 0.035
DENSE_SHARE_IN_GRAM = 0.07


def gram_matrix(counts: Counts, method: str, norm: str) -> tuple[np.ndarray, np.ndarray]:
    """The tags whose vectors are not all zero, and their float32 Gram matrix.

    BLAS only ever multiplies integers that it can sum exactly, so neither threads nor processors change the result.
    """
    if method in TIME_BINS:
        matrix = sparse.csr_array(np.round(vectors(counts, method, norm).toarray() * 2**22).astype(np.int32))
    else:
        matrix = counts.by_bin[method]
    rows = np.flatnonzero(np.diff(matrix.indptr))
    matrix = matrix if len(rows) == matrix.shape[0] else matrix[rows]
    gram = np.zeros((len(rows), len(rows)), np.float32)
    by_column = matrix.tocsc()
    filled = np.diff(by_column.indptr)
    dense = filled > DENSE_SHARE_IN_GRAM * len(rows)
    ends = np.where(dense, 0, by_column.indptr[1:]).astype(np.uint64)  # nothing is left of a dense column
    by_row = matrix.indptr.astype(np.uint64), matrix.indices.astype(np.uint32)
    _fill_sparse(
        gram, *by_row, by_column.indptr.astype(np.uint64), ends, by_column.indices.astype(np.uint32), by_column.data
    )
    # Full columns tend to hold the large counts: together, they leave the other blocks small enough for float32.
    columns = np.flatnonzero(dense)[np.argsort(filled[dense], kind="stable")]
    for start in range(0, len(columns), TILE):
        _add_dense(gram, by_column[:, columns[start : start + TILE]])

    scale = scales(matrix, norm).astype(np.float32)
    strip = TILE // 16  # few enough rows to stay in the cache while they are mirrored
    for one in (slice(first, first + strip) for first in range(0, len(rows), strip)):
        gram[one, one.start :] *= scale[one, None] * scale[one.start :]
        gram[one, one] = np.triu(gram[one, one]) + np.triu(gram[one, one], 1).T
        gram[one.stop :, one] = gram[one, one.stop :].T
    return rows, gram


def dot_products(some: sparse.csr_array, others: sparse.csr_array) -> np.ndarray:
    """Rows of `some` x rows of `others`, in float32: exact for whole numbers in rows up to 4,096 long."""
    left, right = some.tocsc(), others.tocsc()
    work = np.diff(left.indptr).astype(np.int64) * np.diff(right.indptr)
    dense = work > DENSE_SHARE**2 * some.shape[0] * others.shape[0]
    thin, full = np.flatnonzero(~dense & (work > 0)), np.flatnonzero(dense)
    products = (left[:, thin].tocsr() @ right[:, thin].T).toarray()
    for tile in _tiles(len(full)):
        products += left[:, full[tile]].toarray() @ right[:, full[tile]].toarray().T
    return products


def membership(labels: np.ndarray, k: int, dtype: type = np.float32) -> sparse.csr_array:
    """Clusters x vectors, 1 for a member."""
    places = labels.astype(np.int32), np.arange(len(labels), dtype=np.int32)
    return sparse.csr_array((np.ones(len(labels), dtype), places), shape=(k, len(labels)))


def _tiles(size: int, start: int = 0) -> list[slice]:
    return [slice(first, first + TILE) for first in range(start, size, TILE)]


@compiled
def _fill_sparse(
    gram: np.ndarray,
    row_starts: np.ndarray,
    columns: np.ndarray,
    column_starts: np.ndarray,
    column_ends: np.ndarray,
    rows: np.ndarray,
    values: np.ndarray,
) -> None:
    """From the diagonal on. A row's own entry is the first that is left of each of its columns, and then leaves it."""
    sums = np.zeros(len(gram), np.int64)
    for row in range(len(gram)):
        for place in range(row_starts[row], row_starts[row + 1]):
            column = columns[place]
            own = values[column_starts[column]]
            for other in range(column_starts[column], column_ends[column]):
                sums[rows[other]] += own * values[other]
            column_starts[column] += 1
        for later in range(row, len(gram)):
            gram[row, later], sums[later] = sums[later], 0


def _add_dense(gram: np.ndarray, columns: sparse.csc_array) -> None:
    lengths = np.sqrt(np.bincount(columns.indices, np.square(columns.data, dtype=np.float64), len(gram)))
    block = columns.astype(np.float32 if lengths.max() < 2**24 else np.float64).toarray()
    for one in _tiles(len(gram)):
        for other in _tiles(len(gram), one.start):
            # No dot product, nor any part of one, exceeds the product of the lengths. Rare tags' fit in float32.
            exact = np.float32 if lengths[one].max() * lengths[other].max() < 2**24 else np.float64
            left = block[one].astype(exact, copy=False)
            right = left if other == one else block[other].astype(exact, copy=False)  # BLAS then does half the work
            gram[one, other] += left @ right.T
