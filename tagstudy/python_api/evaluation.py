"""`tagstudy.evaluate`, which the command line calls too."""

from os import PathLike
from pathlib import Path
from typing import Any

import polars as pl
from pydantic import ValidationError

from clustering.core.errors import InputError
from clustering.core.reading.options import TableOptions
from evaluation.stats import evaluation as stats
from evaluation.stats.facts import read_facts
from evaluation.stats.files import read_clusters, read_judgments
from evaluation.stats.settings import EvaluationSettings
from evaluation.stats.votes import ITEM
from tagstudy.options import problems_in

LEFT_OUT = "left out"


def evaluate(
    judgments: Any, clusters: Any = None, *, out: str | PathLike | None = None, **options: Any
) -> stats.Evaluation:
    """Turn votes into labels, shares, curves and tests.

    `judgments` is a file or a data frame with the columns arm, question, method, cluster, judge and choice.
    A study.json beside the file brings the study's rules. `clusters` is a file or frame, or a run (its folder,
    or what `tagstudy.cluster` returned), which also gives the report pictures. With `out`, everything is
    written to that folder. Options: agreement, screen, stop, statistic, threshold, encoding, separator, sheet.
    """
    reading = {name: options.pop(name) for name in TableOptions.model_fields if name in options}
    try:
        settings, table_options = EvaluationSettings(**options), TableOptions(**reading)
    except ValidationError as error:
        raise InputError(" ".join(f"{name}: {reason}" for name, reason in problems_in(error))) from None
    votes = read_judgments(judgments, table_options)
    facts = left_out = picture = None
    if isinstance(judgments, str | PathLike) and (beside := Path(judgments).with_name("study.json")).is_file():
        facts, left_out = read_facts(beside), _left_out_votes(beside.with_name("other_judgments.csv"))
    if hasattr(clusters, "counts") or (isinstance(clusters, str | PathLike) and Path(clusters).is_dir()):
        clusters, picture = _from_run(clusters)
    listed = None if clusters is None else read_clusters(clusters, table_options)
    try:
        result = stats.evaluate(votes, listed, settings, facts, left_out=left_out, picture=picture)
    except InputError as error:
        files = [str(source) for source in (judgments, clusters) if isinstance(source, str | PathLike)]
        raise InputError(f"{' and '.join(files)}: {error}" if files else str(error)) from None
    if out is not None:
        result.write(Path(out))
    return result


def _left_out_votes(path: Path) -> pl.DataFrame | None:
    if not path.is_file():
        return None
    try:
        rows = (
            pl.read_csv(path, infer_schema=False).filter(reason=LEFT_OUT).select(*ITEM, "judge", "choice", "^seconds$")
        )
        return read_judgments(rows) if rows.height else None
    except (pl.exceptions.PolarsError, InputError) as error:
        cause = str(error).splitlines()[0]
        raise InputError(f"{path}: {cause} Export the study again, or move this file away from the votes.") from None


def _from_run(source: Any) -> tuple[Any, stats.Picture | None]:
    return source, None
