"""A zip file of inputs and results, from which every number can be computed again and compared."""

import io
import platform
import zipfile
from dataclasses import replace
from importlib.metadata import distributions
from typing import Any

import numpy as np
import polars as pl
from pydantic import BaseModel

from evaluation.design import Design
from evaluation.stats.inputs.facts import StudyFacts
from evaluation.stats.inputs.settings import EvaluationSettings
from evaluation.stats.results import Results
from tagstudy.common.spreadsheets import csv_text

FORMAT = 4
ROWS_AT_ONCE = 100_000
README = """\
Inputs and results of a tagstudy evaluation. Judges go by pseudonyms.
To compute every number again and compare:  tagstudy reproduce bundle.zip --out again
"""


class Manifest(BaseModel):
    format: int = FORMAT
    versions: dict[str, str]
    settings: EvaluationSettings
    generated: bool = False
    run: dict[str, Any] = {}
    study: StudyFacts | None  # with its design and seeds; evaluating needs no seed
    design: Design | None = None  # where there is no study


def versions() -> dict[str, str]:
    found = {"python": platform.python_version()}
    for name in ("tagstudy", "numpy", "scipy", "polars"):
        found[name] = next((package.version for package in distributions(name=name)), "not installed")
    return found


def bundle(evaluation: Results) -> bytes:
    analysis, facts = evaluation.analysis, evaluation.facts
    names = analysis.given.judges
    # A study's judges have pseudonyms already. Others get ones in the same order, which changes no number.
    pseudonyms = names if facts else "judge" + pl.Series(np.arange(len(names)) + 1).cast(pl.String).str.zfill(7)
    disguised = pl.col("judge").replace_strict(names, pseudonyms, return_dtype=pl.String)
    votes = replace(analysis.given, judges=pseudonyms).frame()
    if not np.isnan(analysis.given.seconds).all():
        votes = votes.with_columns(seconds=pl.Series(analysis.given.seconds, nan_to_null=True))
    if facts:  # a researcher's reason may name the person
        judges = {
            name: told.model_copy(update={"left_out": told.left_out and "left out"})
            for name, told in facts.judges.items()
        }
        facts = facts.model_copy(update={"judges": judges})
    manifest = Manifest(
        versions=versions(),
        settings=evaluation.settings,
        generated=analysis.generated,
        run=analysis.run,
        study=facts,
        design=None if facts else analysis.design,
    )
    frames = {"judgments": votes[: analysis.judgments_read], "left_out": votes[analysis.judgments_read :]}
    if analysis.clusters is not None:
        frames["clusters"] = analysis.clusters.select("method", "cluster", *analysis.statistics, "rank", "tag")
    for name in evaluation.tables:
        frame = evaluation.table(name).frame.drop("reason", strict=False)
        frames[f"results/{name}"] = frame.with_columns(disguised) if "judge" in frame.columns else frame
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        about = README + (f"{analysis.provenance}.\n" if analysis.provenance else "")
        archive.writestr(zipfile.ZipInfo("README.txt"), about)
        archive.writestr(zipfile.ZipInfo("manifest.json"), manifest.model_dump_json(indent=2), zipfile.ZIP_DEFLATED)
        for name, frame in frames.items():
            with archive.open(f"{name}.csv", "w") as member:
                for start in range(0, max(frame.height, 1), ROWS_AT_ONCE):
                    member.write(csv_text(frame.slice(start, ROWS_AT_ONCE), include_header=not start).encode())
    return file.getvalue()
