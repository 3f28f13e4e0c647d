import fcntl
from concurrent.futures import ThreadPoolExecutor, wait

import numba
import numpy as np
import pytest

from tagstudy.common.compiled import compiled


@pytest.fixture
def first(tmp_path, monkeypatch):
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path))

    def loop(values):
        return values[0]

    return compiled(loop)


def test_the_tests_check_indices(first):
    with pytest.raises(IndexError):
        first(np.empty(0))


def test_other_types_are_kept_on_disk_only_when_no_other_process_is_compiling(first, tmp_path):
    assert first(np.array([3])) == 3
    with ThreadPoolExecutor(1) as thread:
        with next(tmp_path.rglob("*.lock")).open() as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            assert first(np.array([4])) == 4
            waiting = thread.submit(first, np.array([0.5]))
            assert not wait([waiting], 0.3).done
        assert waiting.result() == 0.5
    assert len(list(tmp_path.rglob("*.nbc"))) == 2


def test_a_loop_that_cannot_be_kept_on_disk_still_runs():
    names = {}
    exec("def loop(values): return values[0]", names)  # Numba finds no folder for it
    assert compiled(names["loop"])(np.array([3])) == 3
