"""One vote for each user of a tag, divided evenly among the bins in which they used it.

A user who was in ten cells is one observation, not ten. Shares are whole numbers, so they add up in any order.
"""

import numpy as np

from clustering.core.counting.buckets import run_starts

WHOLE = 720_720  # one user. Every number up to 16 divides it


def shares_of(owners: np.ndarray) -> np.ndarray:
    """Each entry's share of its owner's vote. An owner's entries stand together."""
    sizes = np.diff(np.flatnonzero(run_starts(owners)), append=len(owners))
    return np.repeat(np.maximum(WHOLE // sizes, 1).astype(np.int32), sizes)
