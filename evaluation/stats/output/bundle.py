"""A zip file of inputs and results, from which every number can be computed again and compared."""

import io
import json
import platform
import zipfile
import zlib
from dataclasses import dataclass, replace
from importlib.metadata import distributions
from pathlib import Path

import numpy as np
import polars as pl
from pydantic import BaseModel

from clustering.core.errors import InputError, require_format
from evaluation.stats.catalogue import TABLES
from evaluation.stats.evaluation import Evaluation, evaluate
from evaluation.stats.facts import StudyFacts
from evaluation.stats.settings import EvaluationSettings
from evaluation.stats.votes import ITEM

FORMAT = 1
LARGEST_UNPACKED = 2 * 1024**3
TOLERANCE = 1e-6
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
    study: StudyFacts | None  # with the seeds of the study and its run; evaluating draws no random numbers


@dataclass(frozen=True)
class Reproduction:
    evaluation: Evaluation
    versions: dict[str, str]  # that made the bundle
    tables: int
    cells: int
    differences: list[str]


def versions() -> dict[str, str]:
    found = {"python": platform.python_version()}
    for name in ("tagstudy", "numpy", "scipy", "polars"):
        found[name] = next((package.version for package in distributions(name=name)), "not installed")
    return found


def bundle(evaluation: Evaluation) -> bytes:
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
    manifest = Manifest(versions=versions(), settings=evaluation.settings, generated=analysis.generated, study=facts)
    frames = {"judgments": votes[: analysis.judgments_read], "left_out": votes[analysis.judgments_read :]}
    if analysis.clusters is not None:
        frames["clusters"] = analysis.clusters.select("method", "cluster", *analysis.statistics, "rank", "tag")
    for name in TABLES:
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
                    member.write(frame.slice(start, ROWS_AT_ONCE).write_csv(include_header=not start).encode())
    return file.getvalue()


def reproduce(path: Path) -> Reproduction:
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > LARGEST_UNPACKED:
                raise InputError(f"{path}: it unpacks to over 2 GB, which is the limit. Evaluate its files directly.")
            return _reproduce(path, archive)
    except InputError:
        raise
    except (zipfile.BadZipFile, zlib.error, KeyError, ValueError, TypeError, pl.exceptions.PolarsError) as error:
        cause = str(error).strip('"').splitlines()[0]
        raise InputError(
            f"{path}: this is no intact bundle ({cause}). Give the bundle.zip that tagstudy evaluate or export wrote."
        ) from error


def _reproduce(path: Path, archive: zipfile.ZipFile) -> Reproduction:
    def read(name: str) -> pl.DataFrame:
        return pl.read_csv(archive.read(f"{name}.csv"), infer_schema=False)

    described = json.loads(archive.read("manifest.json"))
    require_format(path, described["format"], FORMAT)
    manifest = Manifest.model_validate(described)
    clusters = None
    if "clusters.csv" in archive.namelist():
        clusters = read("clusters").with_columns(pl.exclude(*ITEM, "tag").cast(pl.Float64)).cast({"rank": pl.Int64})
    evaluation = evaluate(
        read("judgments"),
        clusters,
        manifest.settings,
        manifest.study,
        left_out=read("left_out"),
        generated=manifest.generated,
    )
    stored = {name: read(f"results/{name}") for name in TABLES if f"results/{name}.csv" in archive.namelist()}
    if not stored:
        raise KeyError("it holds no results")
    differences = [
        f"{name}: {found}"
        for name, frame in stored.items()
        if (found := _difference(frame, evaluation.table(name).frame))
    ]
    cells = sum(frame.height * frame.width for frame in stored.values())
    return Reproduction(evaluation, manifest.versions, len(stored), cells, differences)


def _difference(stored: pl.DataFrame, computed: pl.DataFrame) -> str | None:
    """The first place where a stored table, read as text, differs from the one computed now."""
    if stored.height != computed.height:
        return f"the bundle has {stored.height:,} rows, and now there are {computed.height:,}"
    for column in stored:
        if column.name not in computed.columns:
            return f"there is no column {column.name} now"
        now = computed[column.name]
        then = column.cast(now.dtype)
        same = then.eq_missing(now)
        if now.dtype.is_float():
            same |= ((then - now).abs() <= TOLERANCE).fill_null(False)
        if not same.all():
            row = (~same).arg_true()[0]
            return f"row {row + 1}, {column.name}: the bundle has {then[row]}, and now it is {now[row]}"
    return None
