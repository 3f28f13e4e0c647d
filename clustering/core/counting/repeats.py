"""A record that overlapping crawls bring twice counts once."""

import numpy as np

from clustering.core.counting.buckets import NO_ID, Encoded
from clustering.core.counting.sorting import run_starts

REPEATED = "repeated record id"
MIXER = np.uint64(0x9E3779B97F4A7C15)  # odd, so multiplying by it loses nothing


def record_keys(ids: np.ndarray, times: np.ndarray, lat: np.ndarray, lon: np.ndarray) -> np.ndarray:
    """One number for an id, a time and a place: two exports may each number their own records from 1."""
    keys = ids.view(np.uint64).copy()
    for part in (times.view(np.int64), lat.astype(np.int64) << 32 | lon.view(np.uint32)):
        keys *= MIXER
        keys ^= keys >> 32
        keys += part.view(np.uint64)
    return np.where(ids == NO_ID, NO_ID, keys.view(np.int64))


def merge_repeats(encoded: Encoded) -> tuple[Encoded, np.ndarray]:
    """Make one record, with all their tags, of rows that share a key and a user. Also returns the rows left out.

    The most precise of them is kept, whatever their order.
    """
    records = encoded.records
    ids = np.sort(records["id"])
    if run_starts(ids[np.searchsorted(ids, NO_ID, "right") :]).all():
        return encoded, records[:0]

    order = np.lexsort((records["metres"], ~records["precise"], records["user"], records["id"]))
    ordered = encoded.take(order)
    first = run_starts(ordered.records["id"]) | run_starts(ordered.records["user"]) | (ordered.records["id"] == NO_ID)

    merged = ordered.lists().joined(first).distinct(0, int(ordered.codes.max(initial=0)) + 1)
    kept = ordered.records[first]
    kept["tags"] = np.diff(merged.starts)
    return Encoded(kept, merged.items.view(np.int32)), ordered.records[~first]
