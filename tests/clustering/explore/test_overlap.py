import numpy as np
import polars as pl
import pytest
from sklearn.metrics import adjusted_rand_score

from clustering.explore.overlap import adjusted_rand

DRAWN = np.random.default_rng(0).integers(0, 7, (2, 300))


@pytest.mark.parametrize(
    "ours, theirs",
    [DRAWN, (DRAWN[0], DRAWN[0] // 2), ([1, 1, 1], [2, 2, 2]), ([1, 2, 3], [3, 1, 2]), ([1, 1, 1], [1, 2, 3])],
    ids=["unrelated", "merged", "one cluster each", "every tag alone", "one against all alone"],
)
def test_the_adjusted_rand_index_equals_scikit_learns(ours, theirs):
    frames = (pl.DataFrame({"cluster": each}).with_row_index("tag") for each in (ours, theirs))
    assert adjusted_rand(*frames) == (len(ours), pytest.approx(adjusted_rand_score(ours, theirs)))
