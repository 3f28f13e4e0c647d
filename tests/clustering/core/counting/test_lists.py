from itertools import chain, pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from clustering.core.counting.lists import Lists, offsets
from clustering.core.counting.sorting import order_by
from tagstudy.common.errors import InputError

CODES = 9
several = st.lists(st.lists(st.integers(0, CODES - 1), max_size=20), min_size=1, max_size=8)


def packed(lists):
    return Lists(offsets(np.array(list(map(len, lists)))), np.fromiter(chain(*lists), np.uint16))


def unpacked(lists):
    return [lists.items[start:end].tolist() for start, end in pairwise(lists.starts)]


@given(several, st.data())
def test_lists_are_taken_in_any_order_and_any_number_of_times(lists, data):
    rows = data.draw(st.lists(st.integers(0, len(lists) - 1)))
    assert unpacked(packed(lists).take(np.array(rows, np.intp))) == [lists[row] for row in rows]


@given(several)
def test_distinct_lists_keep_their_order_after_the_head(lists):
    assert unpacked(packed(lists).distinct(3, CODES)) == [list(dict.fromkeys([3, *each])) for each in lists]


@given(several)
def test_transposed_lists_give_each_codes_places(lists):
    places, ends = packed(lists).transposed(np.arange(len(lists))[::-1].copy(), CODES - 1)
    assert unpacked(Lists(ends, places)) == [
        [place for place, each in enumerate(lists[::-1]) for item in each if item == code] for code in range(CODES - 1)
    ]


def test_more_items_than_the_offsets_can_hold_are_refused():
    assert offsets(np.array([2**31, 2**31 - 1]))[-1] == 2**32 - 1
    with pytest.raises(InputError, match="4,294,967,295 uses of tags"):
        offsets(np.array([2**31, 2**31]))
    with pytest.raises(InputError, match="4,294,967,295 uses of tags"):
        Lists(offsets(np.array([2**31])), np.empty(0, np.uint16)).take(np.array([0, 0]))


@pytest.mark.parametrize("bits", [(1,), (3, 5, 2), (40, 40, 3), (2, 62)])
@pytest.mark.parametrize("rows", [0, 1, 500])
def test_rows_are_ordered_as_lexsort_does_however_wide_their_columns(bits, rows):
    rng = np.random.default_rng(0)
    columns = [rng.choice(rng.integers(2**each, size=6), rows) for each in bits]
    assert order_by(*columns).tolist() == np.lexsort(columns[::-1]).tolist()
