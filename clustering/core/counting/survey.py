"""A first look at some buckets: each tag's users, where the users are, and which records are repeated."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from clustering.core.bins.framing import Spread
from clustering.core.counting.buckets import Bucket, Encoded, read
from clustering.core.counting.repeats import merge_repeats
from clustering.core.counting.sorting import order_by, run_starts
from clustering.core.progress import Advance
from clustering.core.reading.ledger import EXAMPLES_KEPT
from clustering.core.settings import RunSettings
from tagstudy.common.threads import in_threads


@dataclass
class Survey:
    users: np.ndarray  # by the first code of each name
    lat: np.ndarray  # and lon: a Spread, which is empty if the settings leave nothing to fit
    lon: np.ndarray
    repeated: int
    repeats: list[tuple[int, int]]  # the file and line of the first few


def survey(buckets: Sequence[Bucket], name_of_code: np.ndarray, settings: RunSettings, advance: Advance) -> Survey:
    """A bucket that has repeated records is replaced by one in which they are merged."""
    settings = settings.filled()
    is_framed = settings.region and settings.cell_size

    def look(bucket: Bucket) -> tuple[np.ndarray, np.ndarray, Spread | None]:
        encoded, repeats = merge_repeats(read(bucket))
        if len(repeats):
            bucket.replace(encoded)
        places = None if is_framed else Spread.of(encoded.records.compress(encoded.records["precise"]))
        return _names_by_user(encoded, name_of_code), repeats, places

    users, spread = np.zeros(len(name_of_code), np.int32), Spread()
    repeated, examples = 0, []
    for done, (names, repeats, places) in enumerate(in_threads(look, buckets), 1):
        np.add.at(users, names, np.int32(1))
        repeated += len(repeats)
        first = np.lexsort((repeats["line"], repeats["file"]))[:EXAMPLES_KEPT]
        examples += repeats[first][["file", "line"]].tolist()
        if places:
            spread.add(places)
        advance(done / len(buckets))
    return Survey(users, spread.lat, spread.lon, repeated, examples)


def _names_by_user(encoded: Encoded, name_of_code: np.ndarray) -> np.ndarray:
    """A name once for each of its users."""
    users = np.ascontiguousarray(encoded.records["user"])
    order = order_by(users)
    of_users = encoded.lists().recoded(name_of_code).take(order).joined(run_starts(users.take(order)))
    return of_users.distinct(0, len(name_of_code)).items
