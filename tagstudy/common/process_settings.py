"""Settings of the memory allocators and of BLAS, for a process that exists to do runs."""

import ctypes
import os
import sys
from contextlib import suppress
from threading import Thread

M_TRIM_THRESHOLD, M_MMAP_MAX, M_ARENA_MAX = -1, -4, -8  # from glibc's malloc.h


def tune_for_runs() -> None:
    """Call it before Polars and NumPy are imported."""
    _keep_freed_memory()
    # By default BLAS threads spin after each product, on cores that other steps need.
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "4")  # 2**4 cycles


def claim_memory(size: int) -> None:
    """Have the kernel clear so many bytes for later use, on a core that is idle while the libraries load."""
    import numpy as np

    def touch() -> None:
        with suppress(MemoryError):
            np.ones(size, np.uint8)

    if sys.platform == "linux":  # elsewhere, freed memory is not kept
        Thread(target=touch).start()


def return_freed_memory() -> None:
    """For when much has been freed, which the next steps would not use."""
    if sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        trim(0)


def _keep_freed_memory() -> None:
    """Let each batch use the last one's memory.

    By default large blocks go back to the kernel at once, and faulting them in again takes a sixth of a run.
    """
    huge_pages = ",thp:always" * (sys.platform == "linux")
    os.environ.setdefault("_RJEM_MALLOC_CONF", f"dirty_decay_ms:3000,oversize_threshold:0,narenas:1{huge_pages}")
    if sys.platform == "linux" and (mallopt := getattr(ctypes.CDLL(None), "mallopt", None)):
        for option, value in ((M_ARENA_MAX, 1), (M_MMAP_MAX, 0), (M_TRIM_THRESHOLD, 2**30)):
            mallopt(option, value)
