"""A record that overlapping crawls bring twice counts once."""

import numpy as np
from scipy import sparse

from clustering.core.counting.buckets import NO_ID, Encoded, run_starts

REPEATED = "repeated record id"


def merge_repeats(encoded: Encoded) -> tuple[Encoded, np.ndarray]:
    """Make one record, with all their tags, of rows that share an id and a user. Also returns the rows left out.

    Where such rows disagree, their values settle which is kept and their order does not.
    """
    records = encoded.records
    ids = np.sort(records["id"])
    if run_starts(ids[np.searchsorted(ids, NO_ID, "right") :]).all():
        return encoded, records[:0]

    keys = [records[name] for name in ("id", "user")] + [~records["precise"]]
    keys += [records[name] for name in ("period", "lat", "lon", "hour_of_week")]
    order = np.lexsort(keys[::-1])
    ordered = encoded.take(order)
    first = run_starts(ordered.records["id"]) | run_starts(ordered.records["user"]) | (ordered.records["id"] == NO_ID)

    rows = ordered.matrix()
    ends = rows.indptr[np.append(np.flatnonzero(first), len(first))]
    merged = sparse.csr_array((rows.data, rows.indices, ends), shape=(len(ends) - 1, rows.shape[1]))
    merged.sum_duplicates()
    kept = ordered.records[first]
    kept["tags"] = np.diff(merged.indptr)
    return Encoded(kept, merged.indices.astype(np.int32, copy=False)), ordered.records[~first]
