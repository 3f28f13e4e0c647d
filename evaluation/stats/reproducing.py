"""Computing a bundle's numbers again, and comparing them with those that it holds."""

import json
import zipfile
import zlib
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from evaluation.stats.evaluation import Evaluation, evaluate
from evaluation.stats.inputs.votes import ITEM
from evaluation.stats.output.bundle import FORMAT, Manifest
from evaluation.stats.tables.catalogue import TABLES
from tagstudy.common.errors import InputError, require_format
from tagstudy.common.spreadsheets import unescaped

LARGEST_UNPACKED = 2 * 1024**3
TOLERANCE = 1e-6
SAME_INTERVALS_SINCE = 4  # a format
INTERVALS_AND_TESTS = "^(.*_low|.*_high|p|p_.*)$"
# Format 1 also has other chance levels. Only these tables are still computed alike.
SAME_SINCE_FORMAT_1 = ("labels", "curves", "second_labels", "top_clusters", "agreement", "judges")


@dataclass(frozen=True)
class Reproduction:
    evaluation: Evaluation
    versions: dict[str, str]  # that made the bundle
    tables: int
    cells: int
    differences: list[str]
    with_intervals: bool  # whether intervals and tests were compared
    skipped: list[str]  # tables of an earlier format that are now computed in another way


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
        stored = pl.read_csv(archive.read(f"{name}.csv"), infer_schema=False)
        return stored if manifest.format == 1 else unescaped(stored)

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
        run=manifest.run,
        design=manifest.design,
    )
    stored = {name: read(f"results/{name}") for name in TABLES if f"results/{name}.csv" in archive.namelist()}
    if not stored:
        raise KeyError("it holds no results")
    skipped = [name for name in stored if manifest.format == 1 and name not in SAME_SINCE_FORMAT_1]
    with_intervals = manifest.format >= SAME_INTERVALS_SINCE
    ignored = [] if with_intervals else [INTERVALS_AND_TESTS]
    stored = {name: frame.drop(ignored) for name, frame in stored.items() if name not in skipped}
    differences = [
        f"{name}: {found}"
        for name, frame in stored.items()
        if (found := _difference(frame, evaluation.table(name).frame))
    ]
    cells = sum(frame.height * frame.width for frame in stored.values())
    return Reproduction(evaluation, manifest.versions, len(stored), cells, differences, with_intervals, skipped)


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
