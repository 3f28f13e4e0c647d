import numpy as np
import polars as pl
from hypothesis import example, given
from hypothesis import strategies as st

from clustering.core.counting.dictionary import Dictionary, Spellings
from clustering.core.counting.texts import Texts
from tagstudy.common.threads import in_threads


def test_each_text_keeps_one_code_while_threads_make_the_table_grow():
    rng, spellings = np.random.default_rng(0), Spellings()
    batches = ["a rather long tag " + pl.Series(rng.integers(200_000, size=20_000)).cast(pl.String) for _ in range(12)]
    codes = np.concatenate(list(in_threads(lambda texts: spellings.codes(Texts.of(texts)), batches)))
    assert spellings.texts().gather(codes).equals(pl.concat(batches))
    assert spellings.texts().is_unique().all()


def test_hashes_that_want_the_same_slot_get_different_codes():
    dictionary, hashes = Dictionary(), (np.arange(50) << 40) - 1
    codes = dictionary.codes(hashes)
    assert sorted(codes) == list(range(50))
    assert dictionary.codes(hashes[::-1]).tolist() == codes[::-1].tolist()


def test_one_batch_can_fill_the_table_several_times():
    dictionary, hashes = Dictionary(), np.random.default_rng(0).permutation(100_000) * 7919
    assert dictionary.codes(np.append(hashes, hashes[0])).tolist() == [*range(100_000), 0]
    assert dictionary.hashes().tolist() == hashes.tolist()


@given(st.lists(st.text("a b\0é🌲", max_size=40), max_size=8))
@example([])
def test_words_are_those_that_python_finds(cells):
    words, spellings = [cell.split(" ") for cell in cells], Spellings()
    texts, sizes = Texts.in_cells(pl.Series(cells, dtype=pl.String))
    codes = spellings.codes(texts)
    assert sizes.tolist() == list(map(len, words))
    assert spellings.texts().gather(codes).to_list() == [word for cell in words for word in cell]
    in_lists, _ = Texts.in_cells(pl.Series(words, dtype=pl.List(pl.String)))
    assert spellings.codes(in_lists).tolist() == codes.tolist()


def test_texts_that_differ_in_one_byte_or_in_length_have_different_hashes():
    texts = {
        "\0" * before + chr(byte) + "\0" * after for before in range(34) for after in range(34) for byte in range(128)
    }
    hashes = Texts.of(pl.Series(sorted(texts))).hashes()
    assert len(np.unique(hashes)) == len(texts)
    assert np.bincount(hashes & 255).max() < 1.2 * len(texts) / 256  # the low bits choose the slot
