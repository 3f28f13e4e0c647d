"""Parts of the records that were encoded apart get the same codes, and each spelling gets its tag."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from clustering.core.bins.tags import fold_all
from clustering.core.choosing.groups import Groups
from clustering.core.choosing.subset import NO_DATE, NOT_CHOSEN, OTHER_DATES
from clustering.core.choosing.vocabulary import clean
from clustering.core.counting.buckets import Bucket, Encoded
from clustering.core.counting.dictionary import Dictionary, Spellings
from clustering.core.counting.texts import Texts
from clustering.core.geography.layer import Layer
from clustering.core.handover import uncache
from clustering.core.reading import Ledger
from clustering.core.reading.findings import Findings
from clustering.core.reading.problems import listed
from clustering.core.settings import RunSettings
from tagstudy.common.errors import InputError


@dataclass
class Recoding:
    """The common code for each of a part's own."""

    spellings: np.ndarray
    users: np.ndarray
    changes_codes: bool  # the first part's become the common ones


class Recoder:
    def __init__(self) -> None:
        self._spellings, self._users = Spellings(), Dictionary()

    def add(self, spellings: pl.Series, users: np.ndarray) -> Recoding:
        codes = self._spellings.codes(Texts.of(spellings)), self._users.codes(users)
        return Recoding(*codes, changes_codes=any((each != np.arange(len(each))).any() for each in codes))

    def spellings(self) -> pl.Series:
        return self._spellings.texts()


class JoinedBucket(Bucket):
    """The same bucket of every part, in the common codes, until it is replaced."""

    def __init__(self, own: Bucket, of_parts: Sequence[tuple[Bucket, Recoding]]) -> None:
        super().__init__(own.folder, own.number)
        self._of_parts = of_parts

    def __len__(self) -> int:
        return super().__len__() if self.has_spilled else sum(len(bucket) for bucket, _ in self._of_parts)

    def parts(self) -> list[Encoded]:
        if self.has_spilled:
            return super().parts()
        found = []
        for bucket, recoding in self._of_parts:
            for encoded in bucket.parts():
                if recoding.changes_codes:
                    encoded.records["user"] = recoding.users.take(encoded.records["user"])
                    encoded.codes = encoded.lists().recoded(recoding.spellings).items
                found.append(encoded)
        return found

    def release(self) -> None:
        """The files are stored ones, which another attempt at this step would need."""
        uncache(file for bucket, _ in self._of_parts for file in bucket.files)


@dataclass
class Joined:
    """All the records' tags. Each array has an entry for each code of a spelling."""

    findings: Findings
    ledger: Ledger
    names: pl.Series  # folded, and with each alias replaced
    name_of_code: np.ndarray  # the first code that has the same name
    excluded: np.ndarray
    aliases_found: int
    groups: list[str]
    group_of_code: np.ndarray


def join(
    findings: Findings, left_out: Sequence[Ledger], spellings: pl.Series, settings: RunSettings, layer: Layer | None
) -> Joined:
    ledger = Ledger.joined([findings.ledger, *left_out])
    _require_records(findings.source, ledger, settings.filled())
    groups, group_of_code = Groups(settings, layer).numbered(spellings)
    names, excluded, aliases_found = clean(fold_all(spellings), settings)
    name_of_code = _first_codes(names, spellings)
    return Joined(findings, ledger, names, name_of_code, excluded, aliases_found, groups, group_of_code)


def _require_records(source: str, ledger: Ledger, settings: RunSettings) -> None:
    if ledger.rows_read > sum(ledger.dropped.values()):
        return
    if unchosen := [reason for reason in (NOT_CHOSEN, NO_DATE, OTHER_DATES) if reason in ledger.dropped]:
        raise InputError(f"{source}: no record is in the subset. {_why_empty(ledger, unchosen)}")
    if not ledger.rows_read or not settings.region:
        raise InputError(f"{source}: there are no records. Give a file with a row for each record.")
    reasons = ", ".join(f"{reason}: {count:,}" for reason, count in ledger.dropped.items())
    raise InputError(
        f"{source}: no record lies in the region {settings.region} (south,north,west,east); {reasons}. "
        "Run without --paper and --region to keep every record, or give another --region."
    )


def _why_empty(ledger: Ledger, unchosen: list[str]) -> str:
    def told(reason: str) -> str:
        cells = list(dict.fromkeys(text for _, _, text in ledger.examples[reason] if text and reason in unchosen))
        return f"{ledger.dropped[reason]:,}, {reason}" + f" (such as {listed(cells)})" * bool(cells)

    cures = {NOT_CHOSEN: "check --where", NO_DATE: "check --time-column", OTHER_DATES: "widen --from and --to"}
    cure = ", or ".join(cures[reason] for reason in unchosen)
    return f"Left out: {'; '.join(map(told, ledger.dropped))}. {cure[0].upper()}{cure[1:]}."


def _first_codes(names: pl.Series, spellings: pl.Series) -> np.ndarray:
    """For each code, the first code that has the same name."""
    if names.equals(spellings):
        return np.arange(len(names), dtype=np.uint32)
    return names.to_frame("name").with_row_index().select(pl.first("index").over("name")).to_series().to_numpy()
