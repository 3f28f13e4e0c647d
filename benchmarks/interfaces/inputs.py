"""The inputs of one size: generated records and topics, a home with runs and simulated studies, and their exports."""

import csv
import json
import os
import shutil
from dataclasses import dataclass
from pathlib import Path
from random import Random
from typing import Any

# A run with the default method, a subset, a cleaned vocabulary, and the areas of the layer as its groups.
BY_AREA = {"by": "layer", "from_date": "2005-03-01", "exclude_technical": True}


@dataclass(frozen=True)
class Inputs:
    folder: Path
    times: int  # the usual size
    seed: int
    more_clusters: bool  # whether the larger study of the paper's design has more items, or more judges for each

    @property
    def tags(self) -> int:
        return 2000 * self.times

    @property
    def clusters(self) -> int:
        return 50 * (self.times if self.more_clusters else 1)

    @property
    def topics(self) -> int:
        """Of each model."""
        return 25 * self.times

    @property
    def people(self) -> int:
        """In a class, or through a posting."""
        return 20 * self.times

    @property
    def records(self) -> Path:
        return self.folder / "records.csv"

    @property
    def description(self) -> Path:
        """Written last, so it also shows that the inputs are whole."""
        return self.folder / "description.txt"

    def names(self) -> dict[str, Any]:
        """The ids of the things in the home, and some of their tags and judges."""
        return json.loads((self.folder / "names.json").read_text())

    def some_tags(self) -> list[str]:
        with (self.folder / "area-run" / "tags.csv").open(newline="") as file:
            return Random(self.seed).sample([row["tag"] for row in csv.DictReader(file)][:500], 2)

    def copy_home(self, to: Path) -> None:
        """Stored files never change, so they are linked. The database is copied."""
        home = self.folder / "home"
        shutil.copytree(home, to, ignore=lambda folder, _: ["files", "cache", "broker"] * (folder == str(home)))
        shutil.copytree(home / "files", to / "files", copy_function=os.link)
