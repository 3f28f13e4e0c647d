"""Making the inputs of one size. Import it in a process that has opened the home in their folder."""

import json
import shutil
import subprocess
import sys
from collections.abc import Sequence
from random import Random
from typing import Any

from benchmarks.interfaces import generated
from benchmarks.interfaces.inputs import BY_AREA, Inputs
from clustering.core.geography.layer import Layer
from clustering.core.settings import RunSettings
from clustering.datasets import create_dataset
from clustering.models import Dataset, Run
from clustering.previews import make_preview
from clustering.runs import execute_run, start_run
from evaluation.design import preset, save_design
from evaluation.models import Study
from evaluation.protocol import Protocol
from evaluation.studies.drafting import clone_study, create_study, launch
from evaluation.studies.export import export_study
from evaluation.studies.extras import Extra, add_extra
from evaluation.studies.simulation import simulate_judges
from tagstudy.accounts.models import User


def build(inputs: Inputs, generator: str) -> None:
    folder, rows = inputs.folder, 200_000 * inputs.times
    subprocess.run([sys.executable, generator, str(rows), inputs.records, str(inputs.seed)], check=True)
    (folder / "layer.geojson").write_text(json.dumps(generated.layer(20 * inputs.times)))
    topics = generated.topics(inputs.topics, inputs.seed, "lda", "nmf")
    topics.write_csv(folder / "topics.csv")
    generated.topics(inputs.topics, inputs.seed + 1, "other").write_csv(folder / "other-topics.csv")
    save_design(generated.EVERY_KIND, folder / "design.toml")

    user = User.objects.create_superuser("researcher")
    dataset = create_dataset("Generated records", [inputs.records], user, generated=True)
    make_preview(dataset.pk)
    run = _run(inputs, dataset, "run", {"paper": True, "clusters": inputs.clusters})
    area_run = _run(inputs, dataset, "area-run", BY_AREA, Layer.read(folder / "layer.geojson", None))

    judges = 20 * (1 if inputs.more_clusters else inputs.times)
    paper = _filled(inputs, create_study("Simulated", run, Protocol(judges=judges), user), "export")
    every_kind = Protocol.model_validate({"design": generated.EVERY_KIND, "judges": 10, "language": "es"})
    kinds = _filled(inputs, create_study("Simulated topics", topics, every_kind, user), "kinds-export")
    things = {
        "dataset": dataset,
        "run": run,
        "area_run": area_run,
        "paper": paper,
        "kinds": kinds,
        "paper_draft": clone_study(paper, "Draft", user),
        "kinds_draft": clone_study(kinds, "Draft of topics", user),
        "paper_open": launch(clone_study(paper, "Open", user), user).study,
        "taught": launch(_taught(paper, inputs.some_tags()), user).study,
    }
    while Study.objects.count() < 20 * inputs.times:
        launch(create_study("Another", run.result().clusters.filter(method="geo"), owner=user), user)

    names: dict[str, Any] = {name: thing.pk for name, thing in things.items()}
    names["tag"], names["other_tag"] = inputs.some_tags()
    (folder / "names.json").write_text(json.dumps(names | {"code": paper.judges.exclude(code="").earliest("pk").code}))
    sizes = (
        f"{each.judgments.count():,} simulated judgments of {each.items.count():,} items" for each in (paper, kinds)
    )
    inputs.description.write_text(
        f"{rows:,} generated records, {len(run.result().counts.tags):,} tags, {Study.objects.count()} studies. "
        f"The paper's design has {next(sizes)}, and the one with every kind of question {next(sizes)}"
    )


def _run(inputs: Inputs, dataset: Dataset, name: str, settings: dict[str, Any], layer: Layer | None = None) -> Run:
    run = start_run(dataset, RunSettings(tags=inputs.tags, **settings), dataset.owner, layer=layer)
    execute_run(run.pk)
    run.refresh_from_db()
    shutil.copytree(run.path(), inputs.folder / name)
    return run


def _filled(inputs: Inputs, study: Study, export: str) -> Study:
    def chance_of_yes(question: str, arm: str, tags: Sequence[str]) -> float:
        return Random(f"{inputs.seed} {question} {tags}").betavariate(0.8, 0.5)

    launch(study, study.owner, seed=inputs.seed)
    simulate_judges(study, chance_of_yes, inputs.seed)
    export_study(study, inputs.folder / export)
    return study


def _taught(paper: Study, tags: list[str]) -> Study:
    """With pictures, questions about the judge, a worked example and a practice round."""
    design = preset("paper").model_dump() | generated.SURVEY
    changes = {"design": design, "arms": ["visual"], "questions": ["geo"], "worked_examples": 1, "practice_items": 1}
    study = clone_study(paper, "Taught", paper.owner, paper.protocol.changed(changes))
    for kind in ("example", "practice"):
        written = {"kind": kind, "question": "geo", "tags": [*tags, "one", "two"], "expected": ["none"]}
        add_extra(study, Extra.model_validate(written))
    return study
