"""The folder that `tagstudy evaluate` writes."""

import json
from pathlib import Path
from typing import TYPE_CHECKING

from clustering.core.errors import InputError
from evaluation.stats.catalogue import FIGURES, SECTIONS, TABLES
from evaluation.stats.tables.table import tex

if TYPE_CHECKING:
    from evaluation.stats.evaluation import Evaluation

CONTRACT_TABLES = ("labels", "curves")


def write_folder(evaluation: "Evaluation", out: Path) -> None:
    if (out / "tags.csv").exists() and (out / "summary.json").exists():
        raise InputError(
            f"{out}: this folder holds a run, whose summary.json and report.html the results would replace. "
            f"Give another, such as {out / 'results'}."
        )
    for folder in ("tables", "figures"):
        (out / folder).mkdir(parents=True, exist_ok=True)
    texts = {
        "summary.json": json.dumps(evaluation.summary, indent=2, ensure_ascii=False) + "\n",
        "report.html": evaluation.report_html(),
        "methods.txt": evaluation.methods_paragraph + "\n",
        "tables.tex": evaluation.latex(),
    }
    for name in TABLES:
        exact = name in CONTRACT_TABLES
        texts[f"{name}.csv" if exact else f"tables/{name}.csv"] = evaluation.table(name).to_csv(exact=exact)
    if evaluation.analysis.clusters is None:
        del texts["curves.csv"]
        (out / "curves.csv").unlink(missing_ok=True)  # an earlier evaluation's would pass for this one's
    files = {name: text.encode() for name, text in texts.items()}
    files |= {"results.xlsx": evaluation.workbook(), "bundle.zip": evaluation.bundle()}
    for name in FIGURES:
        for format in ("svg", "pdf"):
            if evaluation.table(name).frame.height:
                files[f"figures/{name}.{format}"] = evaluation.figure_bytes(name, format)
            else:
                (out / f"figures/{name}.{format}").unlink(missing_ok=True)
    for name, content in files.items():
        (out / name).write_bytes(content)


def latex(evaluation: "Evaluation") -> str:
    """A document that compiles as it is, whose tables can be copied one by one."""
    lines = [
        "% Tags outside Latin scripts need XeLaTeX or LuaLaTeX, and a font that has them.",
        r"\documentclass{article}",
        r"\usepackage{booktabs,graphicx}",
        r"\begin{document}",
        tex(evaluation.methods_paragraph),
    ]
    for _, names, _ in SECTIONS:
        lines += ["", *(evaluation.table(name).to_latex(limit=40) for name in names), r"\clearpage"]
    return "\n".join([*lines, r"\end{document}", ""])
