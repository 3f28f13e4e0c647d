from collections import Counter
from itertools import combinations

import numpy as np
import pytest

from clustering.core.counting import pairs, tally
from clustering.core.counting.lists import Lists, offsets
from tagstudy.common.threads import in_threads


def entries(matrix):
    found = matrix.tocoo()
    return dict(zip(zip(found.row.tolist(), found.col.tolist(), strict=True), found.data.tolist(), strict=True))


@pytest.mark.parametrize("width", [50, 2**30, 2**45], ids=["dense", "weights packed with keys", "weights apart"])
def test_counts_and_sums_from_several_threads_are_a_counters(monkeypatch, width):
    monkeypatch.setattr(tally, "BUFFERED_KEYS", 300)
    rng, table = np.random.default_rng(0), tally.Tally(4, width, weighted=True)
    keys = rng.choice([0, 4 * width - 1, *rng.integers(4 * width, size=60)], 2100)
    weights = rng.integers(1, 2**tally.WEIGHT_BITS, size=len(keys), dtype=np.uint32)
    list(in_threads(lambda rows: table.add(keys[rows], weights[rows]), np.split(np.arange(len(keys)), 21)))
    places, sums = [divmod(key, width) for key in keys.tolist()], Counter()
    for place, weight in zip(places, weights.tolist(), strict=True):
        sums[place] += weight
    assert list(map(entries, table.matrices())) == [Counter(places), sums]


def test_pairs_are_the_combinations_even_of_a_record_with_more_than_are_made_at_once(monkeypatch):
    monkeypatch.setattr(pairs, "PAIRS_AT_ONCE", 20)
    rng, table = np.random.default_rng(0), pairs.PairTally(12)
    records = [rng.permutation(12)[:size].tolist() for size in (12, 0, 1, 2, 5, 0, 12, 3, 0)]
    items = np.array([tag for tags in records for tag in (12, *tags)], np.uint16)
    table.add_records(Lists(offsets(np.array([len(tags) + 1 for tags in records])), items))
    assert entries(table.matrices()[0]) == Counter(pair for tags in records for pair in combinations(sorted(tags), 2))
    assert table.photos.tolist() == np.bincount(items, minlength=14).tolist()
