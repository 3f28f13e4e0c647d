"""Batches of records to integers, spilled to buckets of users."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from clustering.core.bins.grid import NO_PLACE, inside, to_units
from clustering.core.bins.periods import Calendar
from clustering.core.bins.region import Region
from clustering.core.choosing.groups import Groups
from clustering.core.choosing.subset import Subset
from clustering.core.counting.buckets import BUCKETS, NO_ID, RECORD, Bucket, Encoded
from clustering.core.counting.dictionary import Dictionary, Spellings, hashed
from clustering.core.counting.repeats import record_keys
from clustering.core.counting.texts import Texts
from clustering.core.geography.layer import Layer
from clustering.core.progress import Advance
from clustering.core.reading import Ledger, Records
from clustering.core.reading.findings import Findings
from clustering.core.reading.ledger import EXAMPLES_KEPT
from clustering.core.settings import RunSettings
from tagstudy.common.threads import in_threads


@dataclass
class Batch:
    by_bucket: dict[int, Encoded]
    left_out: Ledger


@dataclass
class Read:
    """What is known of a part of the records once they are in their buckets."""

    findings: Findings
    left_out: Ledger  # by the run's settings
    spellings: pl.Series  # by code. Code 0 is the empty text, which is no tag
    users: np.ndarray  # a hash for each code


class Encoder:
    """Gives each user and each spelling of a tag one code, the same in every batch."""

    def __init__(self, records: Records, settings: RunSettings, layer: Layer | None) -> None:
        self._records, self._settings = records, settings
        self._region = Region.parse(settings.region) if settings.region else None
        self._calendar = Calendar(settings.earliest_year)
        self._subset, self._groups = Subset(settings, records.findings.names), Groups(settings, layer)
        self._further = settings.further_columns(layer)
        self._tags, self._users = Spellings(), Dictionary()

    def fill(self, buckets: list[Bucket], advance: Advance, held_bytes: int) -> Read:
        """Put every record in its user's bucket.

        The buckets spill whenever they hold more than `held_bytes`.
        """
        for bucket in buckets:
            bucket.clear()
            bucket.add(Encoded(np.empty(0, RECORD), np.empty(0, np.int32)))
        held = 0
        left_out = Ledger()
        for batch in in_threads(self._encode, self._records.unsplit_batches(self._further)):
            for number, encoded in batch.by_bucket.items():
                buckets[number].add(encoded)
                held += encoded.records.nbytes + encoded.codes.nbytes
            if held > held_bytes:
                held = 0
                for bucket in buckets:
                    bucket.spill()
            left_out.merge(batch.left_out)
            advance(self._records.progress)
        return Read(self._records.findings, left_out, self._tags.texts(), self._users.hashes())

    def _encode(self, frame: pl.DataFrame) -> Batch:
        left_out = Ledger()
        frame = self._subset.of(frame, left_out)
        records = np.empty(frame.height, RECORD)
        lat, lon = to_units(frame["lat"].to_numpy(), frame["lon"].to_numpy())
        records["lat"], records["lon"] = lat, lon
        times, days_ahead = frame["time"].to_numpy(), frame["days_ahead"].fill_null(0).to_numpy()
        records["month"], records["period"], records["hour_of_week"] = self._calendar.bins(times, days_ahead)
        accuracy = frame["accuracy"].fill_null(0).to_numpy()
        records["precise"] = (lat != NO_PLACE) & ((accuracy == 0) | (accuracy >= self._settings.min_accuracy))
        records["metres"] = metres = frame["metres"].fill_null(0).to_numpy()
        records["precise"] &= np.isfinite(metres)
        records["id"] = record_keys(frame["id"].fill_null(NO_ID).to_numpy(), times, lat, lon)
        records["file"], records["line"] = frame["file"].to_numpy(), frame["line"].to_numpy()
        users = hashed(frame["user"])
        records["user"] = self._users.codes(users)
        tags, records["tags"] = Texts.in_cells(self._groups.among_tags(frame))
        codes = self._tags.codes(tags)

        bucket = (users >> 32).astype(np.uint8) & (BUCKETS - 1)
        if self._region:
            outside = ~inside(self._region, lat, lon)
            bucket[outside] = BUCKETS
            self._note(left_out, "no place", frame, lat == NO_PLACE)
            self._note(left_out, "outside the region", frame, outside & (lat != NO_PLACE))
        sizes = np.bincount(bucket, minlength=BUCKETS)[:BUCKETS]
        order = np.argsort(bucket, kind="stable")[: sizes.sum()]
        return Batch(Encoded(records, codes).take(order).split(sizes), left_out)

    def _note(self, ledger: Ledger, reason: str, frame: pl.DataFrame, rows: np.ndarray) -> None:
        if count := int(np.count_nonzero(rows)):
            first = frame.select("file", "line", "lat", "lon")[np.flatnonzero(rows)[:EXAMPLES_KEPT]].rows()
            names = self._records.findings.names
            ledger.drop(reason, count, [(names[f], n, "" if y is None else f"{y}, {x}") for f, n, y, x in first])
