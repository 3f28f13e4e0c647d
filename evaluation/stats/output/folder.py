"""The folder that `tagstudy evaluate` writes."""

import json
from collections.abc import Iterator
from itertools import product
from pathlib import Path
from typing import TYPE_CHECKING

from clustering.core.errors import InputError
from evaluation.stats.catalogue import FIGURES, TABLES

if TYPE_CHECKING:
    from evaluation.stats.evaluation import Evaluation


def write_folder(evaluation: "Evaluation", out: Path) -> None:
    if (out / "tags.csv").exists() and (out / "summary.json").exists():
        raise InputError(
            f"{out}: this folder holds a run, whose summary.json and report.html the results would replace. "
            f"Give another, such as {out / 'results'}."
        )
    for folder in ("tables", "figures"):
        (out / folder).mkdir(parents=True, exist_ok=True)
    for name, content in _files(evaluation):
        if content is None:
            (out / name).unlink(missing_ok=True)  # an earlier evaluation's would pass for this one's
        else:
            (out / name).write_bytes(content.encode() if isinstance(content, str) else content)


def _files(evaluation: "Evaluation") -> Iterator[tuple[str, str | bytes | None]]:
    """One at a time, to spare memory. None stands for a file that this evaluation doesn't have."""
    yield "labels.csv", evaluation.table("labels").to_csv(exact=True)
    yield "curves.csv", None if evaluation.analysis.clusters is None else evaluation.table("curves").to_csv(exact=True)
    yield "summary.json", json.dumps(evaluation.summary, indent=2, ensure_ascii=False) + "\n"
    for name in TABLES:
        if name not in ("labels", "curves"):
            yield f"tables/{name}.csv", evaluation.table(name).to_csv()
    yield "report.html", evaluation.report_html()
    yield "methods.txt", evaluation.methods_paragraph + "\n"
    yield "tables.tex", evaluation.latex()
    yield "results.xlsx", evaluation.workbook()
    yield "bundle.zip", evaluation.bundle()
    for name, format in product(FIGURES, ("svg", "pdf")):
        yield (
            f"figures/{name}.{format}",
            None if evaluation.table(name).empty else evaluation.figure_bytes(name, format),
        )
