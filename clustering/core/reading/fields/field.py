"""What the fields share: a spelling chosen from evidence, and values that could not be used."""

from abc import ABC, abstractmethod
from collections import Counter
from dataclasses import dataclass, field

import polars as pl

from clustering.core.reading.tables import LINE


@dataclass
class Values:
    """A chunk's values, with masks of the rows that lost theirs. Only `unreadable` ones count against the file."""

    columns: list[pl.Series]
    unreadable: dict[str, pl.Series] = field(default_factory=dict)
    placeholders: dict[str, pl.Series] = field(default_factory=dict)


class Field(ABC):
    """Evidence is a tally that adds up over chunks, so that the spelling rests on the whole file."""

    what: str
    flag: str  # settles the spelling
    cure: str  # for a file in which most values cannot be read
    columns: list[str]
    spelling: object = None

    def __init__(self) -> None:
        self.evidence: Counter[str] = Counter()
        self.examples: dict[str, tuple[int, str]] = {}

    @abstractmethod
    def observe(self, rows: pl.DataFrame) -> None:
        """Add these rows to the evidence."""

    @abstractmethod
    def has_seen_enough(self) -> bool: ...

    @abstractmethod
    def choose(self) -> object:
        """The spelling that the evidence shows. Raises FileProblem if it shows two."""

    def settle(self) -> None:
        """Choose the spelling, and start a new tally, in which every part of the file has the same say."""
        self.spelling = self.choose()
        self.evidence.clear()

    @abstractmethod
    def is_contradicted(self) -> bool:
        """Whether the evidence since `settle` speaks for another spelling."""

    @abstractmethod
    def read(self, rows: pl.DataFrame, plain: bool) -> Values: ...

    @abstractmethod
    def describe(self) -> str: ...

    def tally(self, rows: pl.DataFrame, cells: pl.Series, **masks: pl.Series) -> None:
        for name, mask in masks.items():
            if count := int(mask.sum()):
                self.evidence[name] += count
                if name not in self.examples:
                    first = mask.arg_true()[0]
                    self.examples[name] = (rows[LINE][first], str(cells[first]))
