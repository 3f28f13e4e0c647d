"""The folders of release 0.1.0, which kept no record of what it wrote. Its lists never grow."""

import json
from pathlib import Path
from typing import Any

TABLES = (
    *("shares", "yes_shares", "average_precision", "retrieval", "method_differences", "picture_effect"),
    *("changed_by_pictures", "top_clusters", "peaky_not_relevant", "agreement", "sweep", "second_opinion", "judges"),
    *("both_ways", "progress", "stopping", "second_labels"),
)
FIGURES = ("shares", "curves", "top_clusters", "sweep")
EVALUATION = (
    *("summary.json", "labels.csv", "curves.csv", "report.html", "methods.txt", "tables.tex", "results.xlsx"),
    "bundle.zip",
    *(f"tables/{name}.csv" for name in TABLES),
    *(f"figures/{name}.{format}" for name in FIGURES for format in ("svg", "pdf")),
)
EXPORT = ("study.json", "judgments.csv", "other_judgments.csv", "clusters.csv")
WRITING_SECONDS = 60  # a folder's files were written, or copied, within so long of its summary


def recognised_in(folder: Path, asking: str = "") -> dict[str, str]:
    """The command that wrote each file, as far as the folder's own JSON files show it."""
    summary, commands = _object_in(folder / "summary.json"), {}
    if {"format", "frame", "origin"} <= _object_in(folder / "counts.json").keys():
        commands = dict.fromkeys(("counts.json", "counts.npz"), "cluster")
    if {"format", "inertia", "tables"} <= summary.keys():
        commands |= dict.fromkeys(("summary.json", "report.html", *(f"{n}.csv" for n in summary["tables"])), "cluster")
    elif {"format", "judgments_read"} <= summary.keys():
        if all((folder / name).is_file() for name in EXPORT):
            has_setup = {"format", "protocol"} <= _object_in(folder / "setup.json").keys()
            commands |= dict.fromkeys((*EVALUATION, *EXPORT, *["setup.json"] * has_setup), "export")
        else:  # these two commands wrote the same folder
            commands |= dict.fromkeys(EVALUATION, "reproduce" if asking == "reproduce" else "evaluate")
    return {name: command for name, command in commands.items() if (folder / name).is_file()}


def was_edited(folder: Path, name: str) -> bool:
    summary = folder / "summary.json"
    return summary.is_file() and (folder / name).stat().st_mtime > summary.stat().st_mtime + WRITING_SECONDS


def _object_in(path: Path) -> dict[str, Any]:
    try:
        found = json.loads(path.read_bytes())
    except (OSError, ValueError):
        return {}
    return found if isinstance(found, dict) else {}
