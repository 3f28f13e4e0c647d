"""The inputs of one size: generated records, a home with a run and simulated studies, and one study's export."""

import csv
import os
import shutil
import subprocess
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from random import Random

from tagstudy.cli.home import open_home

RUN = STUDY = DATASET = 1  # the ids of those that are timed
DRAFT = 2


@dataclass(frozen=True)
class Inputs:
    folder: Path
    times: int  # the usual size
    seed: int
    more_clusters: bool  # whether a larger study has more items, or more judges for each

    @property
    def tags(self) -> int:
        return 2000 * self.times

    @property
    def clusters(self) -> int:
        return 50 * (self.times if self.more_clusters else 1)

    @property
    def records(self) -> Path:
        return self.folder / "records.csv"

    @property
    def run(self) -> Path:
        return self.folder / "run"

    @property
    def export(self) -> Path:
        return self.folder / "export"

    @property
    def description(self) -> Path:
        """Written last, so it also shows that the inputs are whole."""
        return self.folder / "description.txt"

    def some_tags(self) -> list[str]:
        with (self.run / "tags.csv").open(newline="") as file:
            return Random(self.seed).sample([row["tag"] for row in csv.DictReader(file)][:500], 2)

    def copy_home(self, to: Path) -> None:
        """Stored files never change, so they are linked. The database is copied."""
        home = self.folder / "home"
        shutil.copytree(home, to, ignore=lambda folder, _: ["files", "cache", "broker"] * (folder == str(home)))
        shutil.copytree(home / "files", to / "files", copy_function=os.link)


def build(inputs: Inputs, generator: Path) -> None:
    """Call it in a process whose home is the one in `inputs.folder`."""
    rows = 200_000 * inputs.times
    subprocess.run([sys.executable, generator, str(rows), inputs.records, str(inputs.seed)], check=True)
    open_home()
    from clustering.core.settings import RunSettings
    from clustering.datasets import create_dataset
    from clustering.runs import execute_run, start_run
    from evaluation.models import Study
    from evaluation.protocol import Protocol
    from evaluation.studies.drafting import clone_study, create_study, launch
    from evaluation.studies.export import export_study
    from evaluation.studies.simulation import simulate_judges
    from tagstudy.accounts.models import User

    def chance_of_yes(question: str, arm: str, tags: Sequence[str]) -> float:
        return Random(f"{inputs.seed} {question} {tags}").betavariate(0.8, 0.5)

    user = User.objects.create_superuser("researcher")
    dataset = create_dataset("Generated records", [inputs.records], user, generated=True)
    run = start_run(dataset, RunSettings(paper=True, tags=inputs.tags, clusters=inputs.clusters), user)
    execute_run(run.pk)
    run.refresh_from_db()
    shutil.copytree(run.path(), inputs.run)

    judges = 20 * (1 if inputs.more_clusters else inputs.times)
    study = create_study("Simulated", run, Protocol(judges=judges), user)
    launch(study, user, seed=inputs.seed)
    simulate_judges(study, chance_of_yes, inputs.seed)
    export_study(study, inputs.export)
    clone_study(study, "Draft", user)
    while Study.objects.count() < 20 * inputs.times - 1:
        launch(create_study("Another", run.result().clusters.filter(method="geo"), owner=user), user)
    launch(clone_study(study, "Open", user), user)
    inputs.description.write_text(
        f"{rows:,} generated records, {len(run.result().counts.tags):,} tags, {Study.objects.count()} studies; "
        f"one has {study.judgments.count():,} simulated judgments of {study.items.count():,} items"
    )
