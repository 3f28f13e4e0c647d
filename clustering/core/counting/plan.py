"""What every shard needs to know, and what the merge passes on."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np

from clustering.core.grid import Grid, make_grid
from clustering.core.region import WORLD, Region

COMMON = "common"


@dataclass
class Plan:
    shards: int
    folds: int  # groups of users that are counted apart, for resampling
    tags: list[str]
    grid_kind: str
    region: str | None
    cell_size: float
    frame: list[float]
    origin: dict[str, Any]  # becomes Counts.origin
    seconds: dict[str, float]

    @property
    def grid(self) -> Grid:
        return make_grid(self.grid_kind, Region.parse(self.region) if self.region else WORLD, self.cell_size)

    def save(self, work: Path, tag_of_code: np.ndarray) -> None:
        (work / COMMON).mkdir(exist_ok=True)
        (work / COMMON / "plan.json").write_text(json.dumps(asdict(self)))
        np.save(work / COMMON / "tag_of_code.npy", tag_of_code)

    @classmethod
    def load(cls, work: Path) -> "Plan":
        return cls(**json.loads((work / COMMON / "plan.json").read_text()))


def load_tag_of_code(work: Path) -> np.ndarray:
    """Each spelling's place in the vocabulary, or -1."""
    return np.load(work / COMMON / "tag_of_code.npy")
